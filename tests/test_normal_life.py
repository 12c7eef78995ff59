"""A false alarm costs more than a miss."""

import pytest
from everyday import Conversation
from support import alarms, findings


@pytest.mark.parametrize("seed", range(100))
def test_a_healthy_conversation_raises_no_warning(seed):
    agent = Conversation(seed).agent
    found = findings(agent.otlp)
    assert [finding.message for finding in found if finding.severity != "note"] == []
    assert [finding.message for finding in alarms(agent.wire)] == []
    # It is quiet because it weighed the losses, not because it missed them.
    assert {"top-k", "history-trimmed"} <= {finding.rule for finding in found}
