"""A thread as an engineer would read it: what the model was told, what it did, what came back, and what it said."""

from unsilent.story.building import stories_of
from unsilent.story.moments import Action, Given, Moment, Speech, Story

__all__ = ["Action", "Given", "Moment", "Speech", "Story", "stories_of"]
