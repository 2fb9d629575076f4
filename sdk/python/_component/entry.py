"""The component's exports. All that need not wait for a call is done on import."""

import functools
import inspect
import json
import os
import sys
from collections.abc import Callable
from typing import Any

from componentize_py_types import Err
from wit_world.exports import tools as wit

from _skillcell import files, system, threads
from skillcell import Attachment, InvalidInput, NotFound, Outcome, _skill, _tool
from skillcell._outcome import to_json

from . import author, bundle, data_files, errors, fresh, host

_from_json = json.JSONDecoder().decode
_SUCCESS = wit.Status.SUCCESS
_tools: dict[str, _tool.Tool] = {}


class Tools:
    def describe(self) -> str:
        return _MANIFEST

    def call(self, tool: str, input: str) -> wit.Outcome:
        try:
            system.start()
            fresh.reseed()
            os.chdir("/workspace")
            return _run(tool, input)
        except BaseException as error:
            kind, message = errors.explain(error)
            failure = wit.Failure(wit.FailureKind[kind.upper().replace("-", "_")], message)
        raise Err(failure)


def _run(name: str, input: str) -> wit.Outcome:
    if name not in _tools:
        raise NotFound(f"there is no tool `{name}`; there are {', '.join(_tools)}")
    function, load, _ = _tools[name]
    try:
        arguments = load(_from_json(input))
    except ValueError as error:
        raise InvalidInput(error) from None
    try:
        result = function(**arguments)
        threads.finish()
        files.flush()
    finally:
        _flush_streams()
    try:
        return _outcome(result)
    except (TypeError, ValueError, AttributeError) as error:
        raise errors.BadResult(function, error) from None


def _flush_streams() -> None:
    for stream in _STREAMS:
        if not stream.closed:
            stream.flush()


def _outcome(result: Any) -> wit.Outcome:
    if not isinstance(result, Outcome):
        return wit.Outcome(_SUCCESS, _json(result), "", [], [])
    if isinstance(result.next, str):
        raise TypeError("`next` takes a list of names")
    return wit.Outcome(
        wit.Status.PARTIAL if result.is_partial else _SUCCESS,
        _json(result.data),
        host.text(result.message),
        [host.text(name) for name in result.next],
        [_attachment(attachment) for attachment in result.attachments],
    )


def _json(data: Any) -> str:
    text = to_json(data)
    if not text.isascii():
        # This refuses half of a surrogate pair, on which the bindings would trap.
        text.encode()
    return text


def _attachment(attachment: Attachment) -> wit.Attachment:
    media_type, content = host.text(attachment.media_type), attachment.content
    if isinstance(content, (str, os.PathLike)):
        path = os.path.abspath(content).removeprefix("/workspace/")
        return wit.Attachment(media_type, wit.Content_Path(host.text(path)))
    return wit.Attachment(media_type, wit.Content_Bytes(bytes(memoryview(content))))


def _blocking(function: Callable[..., Any]) -> Callable[..., Any]:
    if not inspect.iscoroutinefunction(inspect.unwrap(function)):
        return function
    import asyncio

    return functools.wraps(function)(lambda **arguments: asyncio.run(function(**arguments)))


def _rehearse() -> None:
    """Has Python specialise the code of a call now, since doing so writes to its pages."""

    def sample(text: str, number: int = 1) -> list[Any]:
        return [text, {"number": number}]

    _tools.update(_tool.prepare([_skill.Declared(sample, "sample", {})]))
    for _ in range(100):
        system.start()
        fresh.reseed()
        _run("sample", '{"text": "a", "number": 2}')
    _tools.clear()


def _prepare() -> str:
    """Loads the skill, and gives its manifest."""
    with fresh.watch():
        author.load()
    tools = _tool.prepare(_skill.declared)
    if not tools:
        raise errors.Refusal(f"{author.ENTRY} has no tools; put `@tool` on a function")
    _rehearse()
    for name, tool in tools.items():
        _tools[name] = tool._replace(function=_blocking(tool.function))
    specs = [tool.spec for tool in tools.values()]
    return to_json(author.project() | {"wants": _skill.wanted, "tools": specs})


bundle.install()
_STREAMS = (sys.stdout, sys.stderr)
with errors.reported(), data_files.building(), host.building():
    _MANIFEST = _prepare()
bundle.wipe()
system.freeze()
