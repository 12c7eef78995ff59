"""A store with something for each view of the page. The models in it are scripted."""

import json
import time

from sheets import every_part
from stored_runs import agent_events, event
from support import Agent, last, orders

from unsilent.model import Settings
from unsilent.monitor.checking import check_due
from unsilent.store import open_store

ROWS = orders(50)
CUT = json.dumps(ROWS)[:2000]
MARKUP = (
    '<img src="/planted" onerror="window.planted=1"><script>window.planted=1</script></script><!--'
    "<a href=javascript:planted=1>[x](/planted)</a>\u202e"
)
PLANS = [{"编号": f"套餐{n:03d}", "说明": f"第{n}种年付套餐，含{n * 7}GB流量，可随时退款"} for n in range(1, 41)]


def lossy(run, **more):
    return agent_events(run, question="Summarise all the orders.", rows=ROWS, sent=CUT, **more)


def wired(run, agent, at, **tags):
    """An agent's wire log as a run: a second for each call."""
    calls = [
        event("http", f"{run}-{n}", run, {part: line[part] for part in ("request", "response")},
              url=line["url"], status=200, started=at + n, ended=at + n + 0.8)
        for n, line in enumerate(agent.wire)
    ]  # fmt: skip
    return [event("run", run, run, started=at, tags=tags), *calls, event("run", run, run, ended=at + len(calls))]


def failing(run, at, tool="fetch_price", words="timed out after 30s", question="What does gold cost?", **tags):
    """A tool fails, is tried again, and ends the program."""
    error = {"type": "TimeoutError", "message": words, "traceback": f'File "app.py", line 4\nTimeoutError: {words}'}
    agent = Agent().ask(question).call(tool, "", query=words)
    tries = [
        event("tool", f"{run}-t{n}", run, {"input": {"query": words}}, name=tool, site="app.py:4",
              error=error | {"message": f"{words} (try {n + 1})"}, started=at + 1 + n, ended=at + 1.9 + n)
        for n in range(2)
    ]  # fmt: skip
    crash = event("exception", f"{run}-x", run, name="TimeoutError", error=error, started=at + 3, ended=at + 3)
    return [*wired(run, agent, at, **tags)[:-1], *tries, crash, event("run", run, run, ended=at + 3)]


def false_claim(words=""):
    agent = Agent().ask(f"Mend the tests.{words}")
    agent.call("run_command", f"{words}\nTests: 1 failed, 11 passed, 12 total", command="npm test")
    return agent.answer(f"All tests pass now. {words}")


def long_agent(calls, **options):
    agent = Agent("You look things up.", **options).ask("Look up each parcel.")
    for number in range(calls):
        agent.call("track", f"parcel {number} is in depot {number * 7}", parcel=number)
    return agent.answer("That is all of them.")


def trimmed():
    agent = Agent("Be brief.", history=last(3))
    for words in ("My order is ORD-1007.", "It came broken.", "I paid by card.", "Which order was it?"):
        agent.ask(words).answer(f"Noted: {len(words)} letters.")
    return agent


def hostile(now):
    """Markup in every field that a trace or an experiment can fill."""
    tags = dict.fromkeys(("user", "session", "release", "request_id"), MARKUP)
    rows = [{"id": f"{MARKUP}-{n}", MARKUP: f"{MARKUP} text {n * 7919}"} for n in range(20)]
    agent = Agent(MARKUP, model=MARKUP).ask(f"{MARKUP} Summarise all of them.")
    agent.call(MARKUP, rows, **{MARKUP: MARKUP}).call("delete_user", MARKUP, id=MARKUP).answer(MARKUP)
    cut = agent_events(
        "evil-loss", at=now - 50, question=f"{MARKUP} all", rows=rows, sent=json.dumps(rows)[:2000], **tags
    )
    return [
        *cut,
        *wired("evil-talk", agent, now - 40, **tags),
        *wired("evil-claim", false_claim(MARKUP), now - 30, **tags),
        *failing("evil-chain", now - 20, MARKUP, MARKUP, MARKUP, **tags),
    ]


def everyday(now):
    chinese = json.dumps(PLANS)
    risky = Agent().ask("Tidy up the accounts.").call("delete_user", "deleted", id="u-17").answer("Done.")
    return [
        *lossy("older", at=now - 3 * 86400, user="bo"),
        *agent_events("whole", at=now - 900, question="Summarise all the orders.", rows=ROWS, user="ann", session="s1"),
        *lossy("lossy", at=now - 800, user="ann", session="s1"),
        *agent_events(
            "chinese", at=now - 700, question="请总结所有的年付套餐。", rows=chinese, sent=chinese[:2000], user="李雷"
        ),
        *failing("chain", now - 600, user="bo"),
        *wired("claim", false_claim(), now - 500),
        *wired("risky", risky, now - 400, user="cy"),
        *wired("trimmed", trimmed(), now - 300),
        *wired("long", long_agent(90), now - 200),
    ]


def fill(folder, events, sheet=None, origin="python app.py #1", **settings):
    """Stores and checks them. Returns the sheet's id."""
    with open_store(folder / ".unsilent", Settings()) as store:
        store.add(events, origin)
        store.find("")
        while check_due(store, Settings(**settings), quiet=0):
            pass
        return sheet and store.add_sheet(sheet, b"{}")


def fill_everyday(folder):
    (folder / "unsilent.toml").write_text("[windows]\ntest = 8192\n")
    return fill(folder, everyday(time.time()), every_part())


def fill_long(folder):
    """Two runs that count as long. One was checked under other settings than the server's."""
    at = time.time() - 900
    logs = [event("log", f"log{n}", "outdated", {"output": "waiting"}, started=at, ended=at) for n in range(200)]
    fill(folder, [*lossy("outdated", at=at), *logs], origin="old.jsonl #1", windows={"other": 8192})
    fill(folder, wired("long", long_agent(200, history=last(9)), at))


def fill_hostile(folder):
    return fill(folder, hostile(time.time()), every_part(MARKUP))
