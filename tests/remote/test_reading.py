"""Commands give the same output through a server as on its store."""

from pathlib import Path

import click
import pytest
import secrets_made_up
from gating import gate, gated, tool
from monitoring import check_all
from remote.serving import READ, WAIT, WRITE, proxy, served
from stored_runs import ROWS, agent_events, as_json, cli, keep, listed

from unsilent.cli import unsilent
from unsilent.config import settings_from
from unsilent.experiments.rot.needles.recorded import Elsewhere, Recorded
from unsilent.model import RedactSpec, Settings
from unsilent.remote import RemoteStore, Server
from unsilent.remote.client import Client
from unsilent.store import StoreError, open_store

ODD = "工单/7?a=1&b=#2"
SECRET = secrets_made_up.key()
# They write to a store, serve one, or use its folder. Any other command that takes --store reads runs.
NOT_READERS = {
    "run", "serve", "view", "import", "rm", "worker", "recheck", "prune", "backup", "restore", "migrate", "project",
    "doctor", "replay", "smoke", "probe", "rot compare",
}  # fmt: skip


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("served")


@pytest.fixture(scope="module")
def running(folder):
    with served(folder) as (url, store):
        store.add(agent_events("aaaa1111", at=1_780_000_000, user="李 四+1"), "app.py #1")
        store.add(agent_events(ODD, at=1_780_000_050, user="null"), "app.py #1")
        store.add(gated(gate("rejected", by="mei"), tool(), run="cccc3333", user=SECRET, at=1_780_000_100), "pay.py #2")
        store.add(agent_events("bbbb2222", at=1_780_000_200, sent=ROWS[:10], question="一共多少订单？"), "app.py #1")
        yield url


@pytest.fixture
def url(running, monkeypatch):
    monkeypatch.setenv("UNSILENT_READ_TOKEN", READ)
    return running


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["ls"], "bbbb2222"),
        (["ls", "--format", "json", "--user", "李 四+1", "--since", "2026-01-01"], "aaaa1111"),
        (["ls", "--user", "null"], "工单/7"),
        (["ls", "--text", "多少订单", "-n", "1"], "bbbb2222"),
        (["show"], "records-dropped"),
        (["show", ODD, "--format", "json"], "digest"),
        (["show", "ffff"], "no run in PLACE has the id"),
        (["check"], "records-dropped"),
        (["check", "last-command", "--format", "json"], "aaaa1111"),
        (["brief", "bbbb"], "list_orders"),
        (["diff", "aaaa", "bbbb"], "aaaa1111"),
        (["export", "aaaa", "-o", "-", "--no-mask"], "unsilent_black_box"),
        (["audit"], "RAN ANYWAY"),
        (["audit", "--user", SECRET, "--format", "csv"], "cccc3333"),
        (["audit", "--verify"], "the log is intact: 1 entry"),
        (["why", "bbbb", "--fact", ROWS[20]["id"]], "dropped"),
        (["rot", "growth", "--all"], "tokens"),
        (["freeze", "aaaa", "-o", "scene.jsonl", "--force"], "froze 2 model calls"),
        (["bisect", "--shrink", "aaaa", "--function", "json:dumps"], "has no failed model call"),
    ],
    ids=lambda value: " ".join(value[:2]) if isinstance(value, list) else "",
)
def test_the_output_is_the_same(url, folder, command, words):
    def outcome(flag, place):
        result = cli(*command, flag, place)
        files = [path.read_bytes() for path in Path().glob("*.jsonl")]
        return result.exit_code, result.output.replace(str(place), "PLACE"), files

    cli("audit", "--server", url)
    there = outcome("--server", url)
    assert words in there[1]
    assert there == outcome("--store", folder)


def test_alerts_are_listed_by_the_server_and_tested_only_here(url, folder):
    settings = settings_from({"alerts": {"receivers": {"team": {"kind": "slack", "url_env": "TEAM_HOOK"}}}}, "test")
    with open_store(folder, settings) as store:
        check_all(store, settings)
    there = cli("alerts", "--server", url).stdout
    assert "waiting  bbbb2222  records-dropped" in there and there == cli("alerts", "--store", folder).stdout
    assert as_json("alerts", "--server", url, "--state", "given-up")["alerts"] == []
    assert "run it on the server's machine" in cli("alerts", "test", "--server", url).stderr
    with RemoteStore(Server(url, READ)) as remote, pytest.raises(StoreError, match="limit"):
        remote.alerts({"limit": "0"}, dict)


def test_filler_comes_from_a_server(url):
    with RemoteStore(Server.to_read(url)) as runs:
        assert "一共多少订单" in str(Recorded([Elsewhere("last", runs)], None, RedactSpec(), 10_000).texts())
    nowhere = ["--base-url", url, "--model", "m", "--lengths", "1k"]
    assert "0 stored runs" in cli("rot", "needle", *nowhere, "--filler", "ffff", "--server", url).output


def commands(group=unsilent, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield from commands(command, (*path, name)) if isinstance(command, click.Group) else [((*path, name), command)]


def test_every_command_that_reads_runs_has_the_flags():
    readers = set()
    for path, command in commands():
        flags = {flag for param in command.params if not getattr(param, "hidden", False) for flag in param.opts}
        if "--store" in flags and not {path[0], " ".join(path)} & NOT_READERS:
            assert {"--server", "--project"} <= flags, path
            readers.add(path[-1])
    assert {"ls", "show", "check", "audit", "growth", "needle"} <= readers


def test_a_flag_outranks_a_variable(url, monkeypatch):
    keep(agent_events("local111"))
    monkeypatch.setenv("UNSILENT_SERVER", url + "/")
    assert (listed()[0], listed("--store", ".unsilent")) == ("bbbb2222", ["local111"])
    assert "either --server or --store" in cli("ls", "--store", ".unsilent", "--server", url).stderr
    assert "it is empty" in cli("ls", "--server", "").stderr


@pytest.mark.parametrize(
    "command", [["rm", "--all", "--yes"], ["import", "x.jsonl"], ["prune", "--max-age", "1h", "--yes"], ["recheck"]]
)
def test_a_command_that_changes_a_store_does_not_take_a_server(url, command):
    keep(agent_events("local111"))
    for result in (cli(*command, "--server", url), cli(*command, env={"UNSILENT_SERVER": url})):
        assert (result.exit_code, "not through a server" in result.stderr) == (2, True), result.stderr
    assert listed() == ["local111"]


def test_a_project_of_a_local_store():
    with open_store(".unsilent", Settings(), project="shop") as store:
        store.add(agent_events("shop1111"), "app.py")
    keep(agent_events("main1111"))
    assert (listed("--project", "shop"), listed()) == (["shop1111"], ["main1111"])
    assert "cannot name a project" in cli("ls", "--project", "../x").stderr


def test_a_token_reads_only_its_own_project(url, folder):
    tokens = {
        token["role"]: token["secret"] for token in as_json("project", "add", "shop", "--store", folder)["tokens"]
    }
    shop = {"UNSILENT_READ_TOKEN": tokens["read"]}
    assert as_json("ls", "--server", url, "--project", "shop", env=shop)["runs"] == []
    assert as_json("audit", "--server", url, env=shop)["calls"] == []
    assert "is for the project shop" in cli("ls", "--server", url, "--project", "default", env=shop).stderr
    with RemoteStore(Server(url, tokens["read"])) as theirs, RemoteStore(Server(url, READ)) as ours:
        assert (theirs.events("aaaa1111"), theirs.find("aaaa")) == ([], [])
        assert theirs.about.digest_key != ours.about.digest_key


def test_a_reader_gets_nothing_that_undoes_a_placeholder(url, folder):
    with RemoteStore(Server(url, READ)) as remote, open_store(folder, Settings()) as store:
        assert remote.about.digest_key != store.key
        assert remote.masked(guess := secrets_made_up.key(5)) == guess


@pytest.mark.parametrize(
    ("server", "token", "words"),
    [
        ("{url}", "", "needs a token; set UNSILENT_READ_TOKEN"),
        ("{url}", WRITE, "refused the token"),
        ("{url}", "two words", "has a space"),
        ("{url}/elsewhere", READ, "refused the token"),
        ("localhost:4318", READ, "must be an http:// or https:// URL"),
        ("http://me:hunter22@127.0.0.1", READ, "cannot have a password"),
    ],
)
def test_mistakes_are_named(url, server, token, words):
    result = cli("ls", "--server", server.format(url=url), env={"UNSILENT_READ_TOKEN": token})
    assert (result.exit_code, words in result.stderr, "hunter22" in result.stderr) == (2, True, False), result.stderr


def test_a_busy_server_is_asked_again_and_a_bad_reply_is_no_crash(url):
    answers = iter([(429, {"Retry-After": "0"}, b""), (200, {}, b"[]"), (200, {}, b"<html>"), "deaf"])
    with proxy(url, lambda body: next(answers)) as front:
        outputs = [cli("ls", "--server", front.url).stderr for _ in range(3)]
    assert [
        words in output for words, output in zip(("no run", "cannot be read", "cannot reach"), outputs, strict=True)
    ] == [True] * 3


@pytest.mark.parametrize("query", ["runs?usr=x", "runs?limit=x", f"runs?changed_after={2**63}", "find", "events"])
def test_a_bad_query_is_refused(url, query):
    client = Client(Server(url, READ), seconds=WAIT, max_bytes=1000)
    assert client.ask(f"/_api/v1/store/{query}").code == "bad_query"
