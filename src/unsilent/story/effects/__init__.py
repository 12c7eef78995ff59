"""What a call does to the world, judged from its tool's name and description and from its arguments."""

from unsilent.story.effects.effect import Change, Effect, Kind, same_file
from unsilent.story.effects.names import name_parts
from unsilent.story.effects.shell import Command, commands_in
from unsilent.story.effects.tools import effect_of

__all__ = ["Change", "Command", "Effect", "Kind", "commands_in", "effect_of", "name_parts", "same_file"]
