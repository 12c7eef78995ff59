from support import Agent, only

TEXTS = [
    f"Report R-{n}0. " + "The yard was tidy and the doors were shut. " * 6 + f"It cost {n}99." for n in range(1, 31)
]


def run(window):
    agent = Agent(context_window=window).retrieve(TEXTS)
    return agent.ask("\n\n".join(TEXTS[:13]) + "\n\nQuestion: Summarise all reports.").answer().otlp


def test_a_request_filled_up_to_the_assumed_window():
    found = only(run(1200), "window-fitted")
    assert (found.severity, found.loss.kind, found.loss.before, found.loss.after) == ("error", "window", 30, 13)
    assert "context_window=1200" in found.cause


def test_a_window_with_room_to_spare_is_not_blamed():
    assert only(run(32000), "top-k").loss.after == 13
