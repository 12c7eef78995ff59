"""Plans as their planners write them. What is wrong with one is in rules/test_plans.py."""

import pytest

from unsilent.plans import plan_problems, read_plan


@pytest.mark.parametrize("nothing", [False, None, [], "none", "无", -1])
def test_a_step_that_says_it_needs_nothing_lacks_nothing(nothing):
    steps = read_plan([{"id": 1, "task": "search", "depends_on": nothing}, {"id": 2, "task": "mail", "depends_on": 1}])
    assert ([step.needs for step in steps], plan_problems(steps)) == ([(), ("1",)], [])
