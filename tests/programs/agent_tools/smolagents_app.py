"""Both kinds of smolagents' agents, with a scripted model. It prints all that the model was sent."""

import json

from PIL import Image
from smolagents import ChatMessage, CodeAgent, Model, Tool, ToolCallingAgent, tool

ROWS = [{"id": f"订单-{i}", "note": "x" * 600} for i in range(40)]
FATAL = KeyError("no such table")
seen = []


class Scripted(Model):
    """Each turn is code, or a dict of tools' names and arguments."""

    def __init__(self, *turns):
        super().__init__()
        self.turns = list(turns)

    def generate(self, messages, **_):
        seen.append([str(message.content) for message in messages[1:]])
        turn = self.turns.pop(0)
        if isinstance(turn, str):
            return ChatMessage(role="assistant", content=f"Thought: go\n<code>\n{turn}\n</code>")
        calls = [
            {"id": f"c-{name}", "type": "function", "function": {"name": name, "arguments": given}}
            for name, given in turn.items()
        ]
        return ChatMessage.from_dict({"role": "assistant", "content": "", "tool_calls": calls})


@tool
def orders(city: str) -> list:
    """Orders.

    Args:
        city: Where.
    """
    return list(ROWS)


@tool
def inner() -> str:
    """From inside."""
    return "from inside"


class Stock(Tool):
    name, description, inputs, output_type = "stock", "Stock.", {}, "string"

    def forward(self):
        return ROWS[:2]


class Broken(Tool):
    name, description, inputs, output_type = "broken", "Fails.", {}, "string"

    def forward(self):
        raise FATAL


class Chart(Tool):
    name, description, inputs, output_type = "chart", "Draws.", {}, "image"

    def forward(self):
        return Image.new("RGB", (1, 1))


quiet = {"verbosity_level": -1}
helper = CodeAgent([inner], Scripted("final_answer(inner())"), name="helper", description="Helps.", **quiet)
model = Scripted(
    {"stock": {}, "chart": {}, "helper": {"task": "help"}},
    {"broken": {}},
    {"missing": {}},
    {"final_answer": {"answer": "done"}},
)
seen.append(ToolCallingAgent([Stock(), Broken(), Chart()], model, managed_agents=[helper], **quiet).run("go"))

model = Scripted("rows = orders('北京')\ndel rows[30:]\nprint(rows)", "rows + rows", "final_answer(len(rows))")
agent = CodeAgent([orders], model, max_print_outputs_length=2000, **quiet)
seen.append([type(step).__name__ for step in agent.run("go", stream=True)])

try:
    Broken()()
except KeyError as error:
    seen.append(error is FATAL)
seen.append(inner.to_dict()["code"])
print(json.dumps(seen))
