"""Whose line is whose. One file may hold several sessions, and the sub-agents of each."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from unsilent.formats.entries import Entry
from unsilent.protocols.messages import content_text
from unsilent.protocols.values import Json, as_dict, as_str, dig, first


class Agent(Struct, kw_only=True):
    session: str
    is_helper: bool
    id: str
    call_id: str
    """The call that started it, where its lines say."""
    lines: list[Entry] = []

    @property
    def prompt(self) -> str:
        return content_text(dig(self.lines[0].value, "message.content"))[0]


def is_turn(line: Json) -> bool:
    return line.get("type") in ("user", "assistant") and "content" in as_dict(line.get("message"))


def agents_in(entries: Iterable[Entry]) -> list[Agent]:
    """A line goes with its parent, also where a resumed session has a new id. One that is written again counts once."""
    agents: dict[tuple[str, str], Agent] = {}
    owners: dict[str, Agent] = {}
    session = ""
    for entry in _unwrapped(entries):
        line = entry.value
        uuid, session = as_str(line.get("uuid")), as_str(first(line, "sessionId", "session_id")) or session
        if uuid in owners or not (uuid or is_turn(line)):
            continue
        call_id = as_str(line.get("parent_tool_use_id"))
        is_helper = line.get("isSidechain") is True or bool(call_id)
        agent = owners.get(as_str(first(line, "parentUuid", "logicalParentUuid")))
        if agent is None or agent.is_helper != is_helper:
            id = (as_str(line.get("agentId")) or call_id or uuid) if is_helper else ""
            agent = agents.setdefault(
                (session, id), Agent(session=session, is_helper=is_helper, id=id, call_id=call_id)
            )
        agent.lines.append(entry)
        if uuid:
            owners[uuid] = agent
    return list(agents.values())


def _unwrapped(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Some versions copy a sub-agent's turns into progress lines of its caller."""
    for entry in entries:
        yield entry
        data = as_dict(entry.value.get("data"))
        if data.get("type") == "agent_progress" and is_turn(turn := as_dict(data.get("message"))):
            whose = {"agentId": data.get("agentId"), "parent_tool_use_id": entry.value.get("parentToolUseID")}
            yield Entry(entry.line, turn | whose | {"isSidechain": True})
