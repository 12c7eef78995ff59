from common import CLIENT, SETTINGS, for_the_model, recent
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call, wrap_tool_call
from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from tools import TOOLS


@wrap_tool_call
def report_errors(request, handler):
    try:
        return handler(request)
    except Exception as error:
        call = request.tool_call
        return ToolMessage(for_the_model(call["name"], error), tool_call_id=call["id"], status="error")


@wrap_model_call
def shorten(request, handler):
    return handler(request.override(messages=recent(request.messages)))


def run(messages):
    model = ChatOpenAI(model=SETTINGS["model"], streaming=SETTINGS["stream"], **SETTINGS["sampling"], **CLIENT)
    tools = [tool(function) for function in TOOLS]
    agent = create_agent(model, tools, system_prompt=SETTINGS["instructions"], middleware=[report_errors, shorten])
    return agent.invoke({"messages": messages}, {"recursion_limit": 2 * SETTINGS["max_turns"]})["messages"][-1].text
