"""Messages were dropped from the history before the model answered from them.

## What it finds
A request lacks messages that an earlier request of the same conversation had: tool results, data that the user
pasted, the question, or the system prompt. Records that were fetched again, or that stand elsewhere in the request,
are not counted as lost. Nor is reasoning.

## Severity
| What went | Severity |
|---|---|
| The question being answered, or the system prompt | error |
| Results of the task being answered | warning; an error when the question is about all the records |
| Finished turns | note; a warning when the question is about their records, or about what the user said to remember |
| Messages that the program declared as `dropped`, as `unsilent.context` does | note |

## What to do
Raise the limit that the finding points to, or trim only between tasks. Always keep the system prompt and the user's
latest message. For questions over many pages, do the counting in a tool.
"""

from collections.abc import Iterator

from unsilent.ledger import Ledger, Thread
from unsilent.ledger.history import Departure, Trimming, trimming_of
from unsilent.ledger.tasks import Arrival
from unsilent.model import Evidence, Finding, Loss, Skipped, Step
from unsilent.rules.loss._history import departures, finding, on_purpose
from unsilent.rules.loss._marker_words import marker_help, who_marked
from unsilent.rules.loss._settings import seen_to_cut
from unsilent.rules.loss._standing import forgotten
from unsilent.rules.loss._transcripts import only_told
from unsilent.rules.loss._unknowns import recording_gaps
from unsilent.text.phrasing import counted, head, listed


def check(ledger: Ledger) -> Iterator[Finding | Skipped]:
    for found in departures(ledger, "trimmed"):
        cause, help = _diagnose(ledger, found)
        yield finding(ledger, found, cause=cause, help=help)
    for audit, departure in ledger.departures.items():
        if departure is None and (left := audit.finished_turns_gone()):
            call, gone = left
            declared = audit.declaration_of(gone, call)
            if not declared and (lost := forgotten(gone, call, audit.thread.tasks[-1].question.text)):
                yield _forgotten(ledger, audit.thread, call, *lost)
                continue
            yield Finding(
                severity="note",
                layer="orchestration",
                step=call.number,
                line=call.line,
                message=f"the last request lacks or shortens {counted(len(gone), 'message')} of finished turns",
                cause=f"the program left messages out {on_purpose(declared)}"
                if declared
                else _describe(ledger, audit.thread),
                loss=Loss(kind="history"),
                evidence=(
                    Evidence(
                        step=gone[0].call.number,
                        line=gone[0].call.line,
                        path=gone[0].path,
                        excerpt=head(gone[0].message.text),
                    ),
                ),
                ledger=(ledger.request_stage(call),),
            )
    yield from recording_gaps(ledger, "model")
    yield from only_told(ledger)


def _forgotten(ledger: Ledger, thread: Thread, call: Step, said: Arrival, words: str) -> Finding:
    return Finding(
        severity="warning",
        layer="orchestration",
        step=call.number,
        line=call.line,
        message=f'the question comes back to what the user said earlier, and the request lacks it: "{head(words)}"',
        cause=_describe(ledger, thread),
        help="keep such facts apart from the history that is trimmed, as `unsilent.context.Notes` does",
        loss=Loss(kind="history"),
        evidence=(Evidence(step=said.call.number, line=said.call.line, path=said.path, excerpt=head(words)),),
        ledger=(ledger.request_stage(call),),
    )


def _diagnose(ledger: Ledger, found: Departure) -> tuple[str, str]:
    if found.marker:
        return who_marked(found.marker), marker_help(found.marker)
    if handoff := found.handoff:
        return f"the history was filtered at the handoff {handoff}", (
            "remove the handoff's input filter (handoff_filters.remove_all_tools in the OpenAI Agents SDK), "
            "or give the next agent the tool"
        )
    trimming = trimming_of(found.thread, lambda call: ledger.reading(call).size)
    setting = seen_to_cut(ledger, found.thread.calls[-1])
    help = f"it was cut by {setting}; let that keep more" if setting else _help(ledger, trimming)
    return _words(trimming, spares_system=not found.system_went) + "; no marker", help


def _describe(ledger: Ledger, thread: Thread) -> str:
    return _words(trimming_of(thread, lambda call: ledger.reading(call).size))


def _words(trimming: Trimming | None, *, spares_system: bool = True) -> str:
    if trimming is None:
        return "messages were rewritten or left out"
    start = f"the first {trimming.first} and " if trimming.first else ""
    last = f"{trimming.fewest}" if trimming.fewest == trimming.most else f"{trimming.fewest} to {trimming.most}"
    besides = ", besides any system prompt," if spares_system else ""
    return f"requests keep {start}the last {last} messages{besides} and stay within {trimming.largest:,} tokens"


def _help(ledger: Ledger, trimming: Trimming | None) -> str:
    if trimming is None:
        return "look at the code that builds each request's messages"
    known = [limit for limit in ledger.known_limits.on("history") if trimming.fits(limit)]
    limits = {"messages": f"a limit of about {trimming.most} messages", "tokens": trimming.token_range}
    search = listed([limits[unit] for unit in trimming.units], "or")
    defaults = [str(limit) for limit in known if trimming.fits_default(limit)]
    if not ledger.known_limits.framework_known:
        names = dict.fromkeys(limit.search_term for limit in known)
        likely = f", such as {listed(defaults, 'or')}" if defaults else ""
        return f"look for {search} on the history{likely}; search for {', '.join(names)} and slices of the messages"
    settings = defaults or [*(limit.setting for limit in known), "a slice of the messages"]
    return f"look for {search}: {listed(settings, 'or')}"
