"""What an exception becomes: a call's failure, or the reason that a build stopped."""

import contextlib
import errno
import inspect
import linecache
import pathlib
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import Any

from _skillcell import hints
from _skillcell.paths import SKILL
from skillcell import Failure
from skillcell._tool import Mistake

from . import host
from .data_files import APP

_KINDS: dict[str, tuple[type[BaseException], ...]] = {
    "not-found": (FileNotFoundError,),
    "denied": (PermissionError,),
    "invalid-input": (IsADirectoryError, NotADirectoryError),
    "too-large": (MemoryError,),
    "unavailable": (ConnectionError, TimeoutError, socket.gaierror),
}
_NUMBERS = {errno.EROFS: "denied", errno.ENAMETOOLONG: "invalid-input"}
_NUMBERS |= dict.fromkeys((errno.EFBIG, errno.ENOSPC, errno.EDQUOT, errno.EMSGSIZE), "too-large")
_FRAMES_SHOWN = 10


class Refusal(BaseException):
    """Stops the build, past any `except Exception` of the author's."""


class BadResult(Failure):
    def __init__(self, function: Callable[..., Any], error: Exception) -> None:
        super().__init__(f"the tool's result cannot be sent: {error}\n{_definition(function)}")


def explain(error: BaseException) -> tuple[str, str]:
    """The kind of the failure, and its message."""
    if isinstance(error, Failure):
        return error.kind, host.text(error)
    for cause in _causes(error):
        if kind := _kind(cause):
            return kind, host.text(f"{_plainly(cause)}\n{_trace(error, 1)}".rstrip())
    return "failed", host.text(_described(error))


def _causes(error: BaseException) -> Iterator[BaseException]:
    """`error` and those that it wraps. HTTP clients pass theirs as an argument or a `reason`."""
    found = [error]
    for each in found:
        yield each
        wrapped = (each.__cause__, *each.args, vars(each).get("reason"))
        found += [one for one in wrapped if isinstance(one, BaseException) and one not in found]


def _kind(error: BaseException) -> str | None:
    by_class = next((kind for kind, types in _KINDS.items() if isinstance(error, types)), None)
    return by_class or (_NUMBERS.get(error.errno or 0) if isinstance(error, OSError) else None)


def _plainly(error: BaseException) -> str:
    """Without the error's number, since WASI's are not the familiar ones."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or type(error).__name__


def _described(error: BaseException) -> str:
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, ModuleNotFoundError) and error.name:
        text += f"; {_about_module(error.name.partition('.')[0])}"
    text = f"{text}\n{_trace(error, _FRAMES_SHOWN)}".rstrip()
    if cause := error.__cause__:
        text += f"\ncaused by {type(cause).__name__}: {cause}\n{_trace(cause, 1)}"
    return text.rstrip()


def _about_module(name: str) -> str:
    package = hints.PACKAGES.get(name, name)
    if name in sys.stdlib_module_names:
        return "this part of the standard library is not available in the sandbox"
    if name in hints.NATIVE:
        return f"`{package}` needs native code, which cannot run in the sandbox"
    return f"if it is a package, add `{package}` to `dependencies` in pyproject.toml"


def _trace(error: BaseException, most: int) -> str:
    """The author's own lines, innermost first."""
    steps = [(f.f_code, line) for f, line in traceback.walk_tb(error.__traceback__)]
    own = [step for step in reversed(steps) if step[0].co_filename.startswith(f"{SKILL}/")]
    return "\n".join(_place(code.co_filename, line, code.co_name) for code, line in own[:most])


def _place(path: str, line: int, function: str | None = None) -> str:
    within = f", in {function}" if function else ""
    source = linecache.getline(path, line).strip()
    return f"  at {path.removeprefix(f'{SKILL}/')}:{line}{within}\n    {source}"


def _definition(function: Callable[..., Any]) -> str:
    if not (code := getattr(inspect.unwrap(function), "__code__", None)):
        return ""
    # Its first line is that of its first decorator.
    first = code.co_firstlineno
    lines = enumerate(linecache.getlines(code.co_filename)[first - 1 :], first)
    starts = (number for number, line in lines if line.lstrip().startswith(("def ", "async def ")))
    return _place(code.co_filename, next(starts, first))


@contextlib.contextmanager
def reported() -> Iterator[None]:
    """Leaves the reason for `build.py`, to show in the place of componentize-py's account."""
    try:
        yield
    except BaseException as error:
        match error:
            case Mistake():
                text = f"{error}\n{_definition(error.function)}"
            case Refusal():
                text = f"{error}\n{_trace(error, _FRAMES_SHOWN)}"
            case SyntaxError(filename=str(path), lineno=int(line)):
                text = f"{type(error).__name__}: {error.msg}\n{_place(path, line)}"
            case FileNotFoundError() | PermissionError():
                text = f"{_described(error)}\nThe top level of a module runs when the skill is "
                text += "built, and can read only the files beside `__file__`."
            case _:
                text = _described(error)
        pathlib.Path(APP, "mistake.txt").write_text(host.text(text).rstrip(), encoding="utf-8")
        raise
