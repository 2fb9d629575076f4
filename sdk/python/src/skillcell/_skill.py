"""What an author declares. It is only noted here, and checked when the skill is built."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar, overload

Function = TypeVar("Function", bound=Callable[..., Any])


class Declared(NamedTuple):
    function: Callable[..., Any]
    name: str
    hints: dict[str, bool]


declared: list[Declared] = []
wanted: dict[str, list[str]] = {}


@overload
def tool(function: Function, /) -> Function: ...
@overload
def tool(
    *,
    name: str | None = None,
    read_only: bool = False,
    destructive: bool = False,
    idempotent: bool = False,
) -> Callable[[Function], Function]: ...
def tool(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    read_only: bool = False,
    destructive: bool = False,
    idempotent: bool = False,
) -> Any:
    """Offers a function as a tool, and leaves it as it is.

    Its docstring describes the tool, and each parameter is a field of its input.
    """

    def declare(function: Function) -> Function:
        if not callable(function) or isinstance(function, type):
            raise TypeError("`@tool` goes on a function; to rename one, write `@tool(name=...)`")
        hints = {"read_only": read_only, "destructive": destructive, "idempotent": idempotent}
        declared.append(Declared(function, name or function.__name__, hints))
        return function

    return declare if function is None else declare(function)


def wants(
    *,
    read: Sequence[str] = (),
    write: Sequence[str] = (),
    net: Sequence[str] = (),
    env: Sequence[str] = (),
    secrets: Sequence[str] = (),
) -> None:
    """Tells the user what to grant the skill. It grants nothing."""
    kinds = {"read": read, "write": write, "net": net, "env": env, "secrets": secrets}
    for kind, names in kinds.items():
        if isinstance(names, str) or not all(isinstance(name, str) for name in names):
            raise TypeError(f'`{kind}` takes a list of strings, as in `wants({kind}=["..."])`')
        wanted.setdefault(kind, []).extend(names)


def _print_progress(done: int, total: int | None, message: str) -> None:
    print(f"{done}/{'?' if total is None else total} {message}", file=sys.stderr)


# In a component, this is the host's.
report: Callable[[int, int | None, str], None] = _print_progress


def progress(done: int, total: int | None = None, message: str = "") -> None:
    """Says how far the call has come: `done` units of `total`, where that is known."""
    report(done, total, message)
