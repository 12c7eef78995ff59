import os
import random

BASE_URL = os.environ["OPENAI_BASE_URL"]
API_KEY = os.environ.get("OPENAI_API_KEY", "unused")
MODEL = os.environ.get("OPENAI_MODEL", "local-model")

# Made-up data.
rng = random.Random(14)
NAMES = [
    (a, b)
    for a in "Ana Bram Chloe Dev Elif Femi Goran Hana Ivo Jun Kira Luis".split()
    for b in "Okafor Lindqvist Tanaka Moreau Silva Novak Haddad Byrne Kowal Reyes".split()
]
ROWS = [
    {
        "name": f"{a} {b}",
        "team": rng.choice(["sales", "support", "finance", "legal"]),
        "days_off": rng.randrange(26),
        "email": f"{a}.{b}@example.com".lower(),
    }
    for a, b in rng.sample(NAMES, 90)
]


def render(rows):
    return "\n".join([",".join(rows[0])] + [",".join(map(str, r.values())) for r in rows])


from smolagents import CodeAgent, OpenAIServerModel, tool

llm = OpenAIServerModel(model_id=MODEL, api_base=BASE_URL, api_key=API_KEY)


@tool
def staff_csv() -> str:
    """Return the staff list as CSV."""
    return render(ROWS)


print(
    CodeAgent(tools=[staff_csv], model=llm, verbosity_level=0, max_print_outputs_length=2000).run(
        "Who has no days off left?"
    )
)
