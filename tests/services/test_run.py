"""`unsilent run` on real frameworks and a real Ollama, in an environment that has no `unsilent`."""

import json
import subprocess

import pytest
from frameworks import PROGRAMS, frameworks_environment, frameworks_python, run_framework_program, scripted_model
from probing import write_program
from running import alarms, recordings, report_of, run
from support import TRACES

pytestmark = pytest.mark.services

PAIRS = {
    "langchain-retriever-k": "k=4",
    "langchain-sql-string-length": "SQLDatabase(max_string_length=300)",
    "llamaindex-top-k": "similarity_top_k=2",
    "openai-agents-session-limit": "SessionSettings(limit=4)",
    "pydantic-ai-history-processor": "ProcessHistory",
    "smolagents-print-limit": "max_print_outputs_length",
}


def test_the_programs_environment_lacks_unsilent():
    assert subprocess.run([frameworks_python(), "-c", "import unsilent"], capture_output=True).returncode == 1


@pytest.mark.parametrize("pair", PAIRS)
def test_a_lossy_program_gets_one_finding_with_its_counts_and_setting(pair, tmp_path):
    truth = json.loads((TRACES / "frameworks" / f"{pair}-lossy" / "truth.json").read_text("utf-8"))
    done, report = run_framework_program(f"{pair}-lossy", tmp_path)
    [finding] = alarms(report)
    assert (finding.loss.after, finding.loss.before) == (truth["reached_model"], truth["source_records"])
    assert PAIRS[pair] in finding.help
    assert done.returncode == 0 and f"{finding.severity}[{finding.rule}]" in done.stderr


@pytest.mark.parametrize("pair", PAIRS)
def test_its_clean_twin_is_quiet(pair, tmp_path):
    done, report = run_framework_program(f"{pair}-clean", tmp_path)
    assert (done.returncode, alarms(report), report.damaged) == (0, [], [])
    assert report.runs and "cannot tell" not in done.stderr


@pytest.mark.parametrize("keep", [20, 50])
def test_a_slice_between_two_graph_nodes(keep, tmp_path):
    with scripted_model({"steps": [{"text": "整改费用合计约两万六千元。"}]}, tmp_path) as url:
        env = {**frameworks_environment(url), "KEEP": str(keep)}
        done = run(tmp_path, frameworks_python(), PROGRAMS / "own" / "graph.py", env=env)
    report = report_of(tmp_path)
    assert done.stdout == "整改费用合计约两万六千元。\n"
    assert [found.session for found in report.runs] == ["t-1"]
    assert [(f.severity, f.loss.after, f.loss.before) for f in alarms(report)] == [("error", 20, 50)] * (keep == 20)
    if keep == 20:
        assert "in prepare (" in alarms(report)[0].cause and "`[:20]`" in alarms(report)[0].help


def ask_ollama(folder, ollama, *arguments, model=None, flags=()):
    env = {**frameworks_environment(), "OLLAMA_URL": ollama.base_url, "MODEL": model or ollama.model}
    done = run(folder, frameworks_python(), PROGRAMS / "own" / "ask_ollama.py", *arguments, env=env, flags=flags)
    assert done.returncode == 0, done.stderr
    return " ".join(done.stderr.split())


def test_ollamas_own_api_cuts_and_the_remedy_is_num_ctx(ollama, tmp_path):
    said = ask_ollama(tmp_path, ollama, "native", "512")
    assert ollama.logged_a_cut()
    assert "error[window-cut]" in said and "request 50 records" in said and "set options.num_ctx to 2048" in said


def test_a_window_that_is_large_enough_is_quiet(ollama, tmp_path):
    ask_ollama(tmp_path, ollama, "native", "4096")
    assert not ollama.logged_a_cut() and not alarms(report_of(tmp_path))


@pytest.mark.parametrize("flags", [(), ("--ask-usage",)])
def test_on_v1_the_remedy_is_on_the_server_and_a_stream_must_be_asked_for_its_counts(ollama, tmp_path, flags):
    small = f"{ollama.model}-512"
    ollama.post("/api/create", {"model": small, "from": ollama.model, "parameters": {"num_ctx": 512}, "stream": False})
    said = ask_ollama(tmp_path, ollama, "v1", model=small, flags=flags)
    assert ollama.logged_a_cut() and recordings(tmp_path)[0].steps[0].endpoint.server == "ollama"
    if flags:
        assert "[window-cut]" in said and "set OLLAMA_CONTEXT_LENGTH=2048" in said and "options.num_ctx" not in said
    else:
        assert "cannot tell" in said and '"include_usage": True' in said and "--ask-usage" in said


def test_a_step_limit_that_the_program_catches_is_still_named(tmp_path):
    source = """
        from langchain.agents import create_agent
        from langchain_openai import ChatOpenAI

        def next_page() -> str:
            "Gives the next page."
            return f"page {next(pages)}"

        pages = iter(range(100))
        try:
            create_agent(ChatOpenAI(model="m"), [next_page]).invoke({"messages": "Read on."}, {"recursion_limit": 5})
        except RecursionError as error:
            print(type(error).__name__, str(error)[:20])
    """
    with scripted_model({"steps": [{"tool": "next_page"}]}, tmp_path) as url:
        done = run(tmp_path, frameworks_python(), write_program(tmp_path, source), env=frameworks_environment(url))
    assert done.stdout == "GraphRecursionError Recursion limit of 5\n"
    assert [found.rule for found in alarms(report_of(tmp_path)) if not found.caused_by] == ["step-limit-reached"]
