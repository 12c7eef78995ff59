"""Plans as data, and what is wrong with one before any of it runs. The rules and the guards share this."""

from unsilent.plans.problems import Problem, near_name, plan_problems
from unsilent.plans.reading import PlanStep, read_plan, refers_to_a_result

__all__ = ["PlanStep", "Problem", "near_name", "plan_problems", "read_plan", "refers_to_a_result"]
