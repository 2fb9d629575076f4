"""A declared function as a tool: its entry in the manifest, and the way to its arguments."""

import inspect
import re
import typing
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from . import _docstring
from ._shape import REQUIRED, Field, Shaper, Unsupported
from ._skill import Declared


class Mistake(Exception):
    """What is wrong with a tool's definition."""

    def __init__(self, tool: Declared, problem: object) -> None:
        super().__init__(f"the tool `{tool.name}`: {problem}")
        self.function = tool.function


class Tool(NamedTuple):
    function: Callable[..., Any]
    load: Callable[[dict[str, Any]], dict[str, Any]]
    spec: dict[str, Any]


def prepare(declared: Iterable[Declared]) -> dict[str, Tool]:
    tools = {}
    for tool in declared:
        if tool.name in tools:
            raise Mistake(tool, "another has that name; rename one, as with `@tool(name=...)`")
        try:
            tools[tool.name] = _prepare(tool)
        except Unsupported as error:
            raise Mistake(tool, error) from None
        except RecursionError:
            problem = "only a dataclass or a TypedDict may refer to itself; use `Any`"
            raise Mistake(tool, problem) from None
        except (NameError, AttributeError, SyntaxError, TypeError) as error:
            raise Mistake(tool, f"a type hint cannot be evaluated: {error}") from None
    return tools


def _prepare(tool: Declared) -> Tool:
    if not re.fullmatch(r"[A-Za-z0-9_-]+", tool.name) or "__" in tool.name:
        raise Unsupported("a name has only ASCII letters, digits, `-` and single `_`")
    if inspect.isgeneratorfunction(tool.function) or inspect.isasyncgenfunction(tool.function):
        raise Unsupported("it cannot `yield`; return a list, and report with `progress`")
    hints = typing.get_type_hints(tool.function, include_extras=True)
    description, about = _docstring.parse(tool.function.__doc__)
    fields = list(_parameters(tool.function, hints))
    if strays := about.keys() - {field.name for field in fields}:
        raise Unsupported(f"its docstring describes `{min(strays)}`, which is not a parameter")
    inputs, outputs = Shaper(is_input=True), Shaper(is_input=False)
    shape = inputs.fields(fields, about)
    spec = {
        "name": tool.name,
        "description": description,
        "input_schema": inputs.whole(shape),
        "hints": tool.hints,
    }
    try:
        if schema := outputs.whole(outputs.of(hints.get("return", Any))):
            spec["output_schema"] = schema
    except Unsupported as error:
        raise Unsupported(f"its result: {error}") from None
    return Tool(tool.function, shape.load, spec)


def _parameters(function: Callable[..., Any], hints: dict[str, Any]) -> Iterator[Field]:
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise Unsupported(f"`{name}` must be a parameter that can be given by its name")
        if name not in hints:
            raise Unsupported(f"`{name}` needs a type hint, as in `{name}: str` or `{name}: Any`")
        has_default = parameter.default is not parameter.empty
        yield Field(name, hints[name], parameter.default if has_default else REQUIRED)
