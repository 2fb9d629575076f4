"""An agent of the OpenAI Agents SDK, with the instructions and tools in a request of ours.

It does not stream, which is the SDK's faster way, and its one working tool is a plain read.
"""

import json
import sys
from pathlib import Path
from typing import Any

from agents import (
    Agent,
    FunctionTool,
    ModelSettings,
    OpenAIResponsesModel,
    Runner,
    StopAtTools,
    set_tracing_disabled,
)
from openai import AsyncOpenAI


async def read(_context: object, arguments: str) -> str:
    text = Path(json.loads(arguments)["path"]).read_text(encoding="utf-8")
    return json.dumps({"status": "success", "data": {"content": text}})


async def output(_context: object, arguments: str) -> str:
    return str(json.loads(arguments)["answer"])


def tool(spec: dict[str, Any]) -> FunctionTool:
    return FunctionTool(
        name=spec["name"],
        description=spec["description"],
        params_json_schema=spec["parameters"],
        on_invoke_tool=output if spec["name"] == "output" else read,
        strict_json_schema=False,
    )


def main() -> None:
    task, base_url, first = sys.argv[1:]
    ours = json.loads(Path(first).read_text(encoding="utf-8"))
    # Traces would be sent to OpenAI.
    set_tracing_disabled(True)
    agent = Agent[None](
        name="peer",
        instructions=ours.get("instructions") or ours["input"][0]["content"][0]["text"],
        model=OpenAIResponsesModel(ours["model"], AsyncOpenAI(base_url=base_url)),
        model_settings=ModelSettings(store=False),
        tools=[tool(spec) for spec in ours["tools"]],
        tool_use_behavior=StopAtTools(stop_at_tool_names=["output"]),
    )
    print(Runner.run_sync(agent, task, max_turns=100).final_output)


if __name__ == "__main__":
    main()
