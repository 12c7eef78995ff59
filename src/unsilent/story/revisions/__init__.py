"""Values that changed in the course of a story, and what the model made of the old ones."""

from msgspec import Struct

from unsilent.story.moments import Action, Given, Moment, Story
from unsilent.story.revisions.corrections import corrections_in
from unsilent.story.revisions.refreshes import refreshes_in
from unsilent.story.revisions.revision import Revision, Said
from unsilent.story.revisions.uses import changes_a_record, stale_use, was_refused
from unsilent.threads import is_told, messages_of

__all__ = ["Revision", "Said", "Superseded", "is_in_prompt", "superseded_in"]

MAX_FOLLOWED = 60
"""Of a story's revisions, the latest."""


class Superseded(Struct, frozen=True):
    revision: Revision
    use: Said | None
    """Where the model used the old value, with that still in its prompt."""


def superseded_in(story: Story) -> list[Superseded]:
    """In the order of the changes. A value that came back later counts only if it did harm meanwhile."""
    return story.fact(_superseded)


def _superseded(story: Story) -> list[Superseded]:
    distinct = {
        (found.old.value.key, found.new.moment): found for found in (*corrections_in(story), *refreshes_in(story))
    }
    revisions = sorted(distinct.values(), key=lambda found: found.new.moment.position)[-MAX_FOLLOWED:]
    found = []
    for place, revision in enumerate(revisions):
        is_pending = changes_a_record(story, revision)
        use = stale_use(story, revision, is_pending=is_pending)
        use = use if use and is_in_prompt(revision.old, use.moment) else None
        came_back = any(later.new.value.key == revision.old.value.key for later in revisions[place + 1 :])
        if use or not (came_back or is_pending or was_refused(story, revision)):
            found.append(Superseded(revision, use))
    return found


def is_in_prompt(said: Said, reply: Moment) -> bool:
    """A log of the conversation does not show the prompts, so all is taken to be there."""
    call = reply.asked_at if isinstance(reply, Action) else reply.step
    if is_told(call) or call.request is None or call.request.server_history:
        return True
    source = said.moment
    words = source.shown or "" if isinstance(source, Action) else said.words
    is_users = isinstance(source, Given) and source.by_user
    return any(words in message.text for message in messages_of(call) if not is_users or message.role != "assistant")
