"""Lists and calls tools with the official client, drops a skill in, and waits to hear of it.

client.py REVISION SKILL COPY stdio COMMAND...
client.py REVISION SKILL COPY http URL TOKEN
"""

import os
import shutil
import sys
from contextlib import AsyncExitStack

import anyio
import httpx2
import mcp_types as types
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.client.subscriptions import ToolsListChanged

STATELESS = "2026-07-28"
PATIENCE_SECONDS = 180


async def names(client: Client) -> set[str]:
    return {tool.name for tool in (await client.list_tools()).tools}


async def use_tools(client: Client) -> None:
    """The client itself checks each result against the tool's output schema."""
    assert {"probe__echo", "conformance__nonsense"} <= await names(client)
    for tool, value, key in [
        ("probe__echo", {"é": [1, None]}, "data"),
        ("conformance__counts", [1, 2], "data"),
        ("conformance__counts", ["one"], "data_unlike_schema"),
        ("conformance__nonsense", "anything", "data"),
    ]:
        result = await client.call_tool(tool, {"value": value})
        assert not result.is_error and result.structured_content[key] == value, result

    assert (await client.call_tool("probe__echo", {"wrong": 1})).is_error
    pictured = await client.call_tool("conformance__test_image_content")
    assert isinstance(pictured.content[1], types.ImageContent), pictured

    reports: list[float] = []

    async def note(progress: float, total: float | None, message: str | None) -> None:
        reports.append(progress)

    await client.call_tool("conformance__test_tool_with_progress", progress_callback=note)
    assert reports == [0, 50, 100], reports


async def main(revision: str, skill: str, copy: str, transport: str, *rest: str) -> None:
    changed = anyio.Event()

    async def hear(message: object) -> None:
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()

    async with AsyncExitStack() as stack:
        stack.enter_context(anyio.fail_after(PATIENCE_SECONDS))
        mode = "auto" if revision == STATELESS else "legacy"
        if transport == "http":
            url, token = rest
            headers = {"Authorization": f"Bearer {token}"}
            http = httpx2.AsyncClient(headers=headers, timeout=None, trust_env=False)
            server = streamable_http_client(url, http_client=await stack.enter_async_context(http))
            client = Client(server, mode=mode, message_handler=hear)
        else:
            command = StdioServerParameters(command=rest[0], args=[*rest[1:]], env={**os.environ})
            client = Client(command, mode=mode, message_handler=hear)
        await stack.enter_async_context(client)
        assert client.protocol_version == revision, client.protocol_version
        await use_tools(client)

        assert "late__echo" not in await names(client)
        if revision == STATELESS:
            async with client.listen(tools_list_changed=True) as events:
                shutil.copy(skill, copy)
                assert isinstance(await anext(events), ToolsListChanged)
        else:
            shutil.copy(skill, copy)
            await changed.wait()
        assert "late__echo" in await names(client)
        late = await client.call_tool("late__echo", {"value": 1})
        assert late.structured_content == {"status": "success", "data": 1}, late


if __name__ == "__main__":
    anyio.run(lambda: main(*sys.argv[1:]))
