"""Runs what python's arguments name, as `__main__`, and gives its exit code."""

import builtins
import linecache
import os
import runpy
import sys
import zipfile
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from . import files, hints, imports, paths

USAGE = "usage: python [-c CODE | -m MODULE | SCRIPT | -] [ARGS...]"
# These ask for what is so already.
_IGNORED = {"-u", "-B", "-E", "-s", "-I", "-q"}


def _refuse(message: str) -> SystemExit:
    print(f"python: {message}", file=sys.stderr)
    return SystemExit(2)


def _search_without_script() -> None:
    if os.path.isdir(paths.SKILL):
        # With the working directory last, a file of the user's stands in only for a missing module
        # or a namespace package. The host forbids even that to code that has the skill's secrets.
        here = [] if os.environ.get("PYTHONSAFEPATH") else [os.getcwd()]
        if here and not f"{here[0]}/".startswith(f"{paths.SKILL}/"):
            imports.read_sparingly(here[0])
        imports.search([paths.SKILL], [f"{paths.SKILL}/scripts", *here])
    else:
        imports.search([os.getcwd()], [])


def _run_text(text: str | bytes, name: str, main: ModuleType) -> None:
    code = files.elsewhere(compile)(text, name, "exec", dont_inherit=True)
    if name == "<string>":
        linecache._register_code(code, text, name)  # type: ignore[attr-defined]
    exec(code, vars(main))


def _run_module(name: str, alter_argv: bool = True) -> None:
    runpy._run_module_as_main(name, alter_argv)  # type: ignore[attr-defined]


def _run_file(path: str, main: ModuleType) -> None:
    last = [paths.SKILL] if path.startswith(f"{paths.SKILL}/") else []
    if os.path.isdir(path) or (path.endswith((".pyz", ".zip")) and zipfile.is_zipfile(path)):
        imports.search([path], last)
        return _run_module("__main__", alter_argv=False)
    try:
        with open(path, "rb") as file:
            text = file.read()
    except OSError as error:
        if own := [name.removeprefix(f"{paths.SKILL}/") for name in paths.scripts()]:
            hints.note(f"this skill's scripts are {', '.join(own[:40])}")
        raise _refuse(f"can't open file {path!r}: [Errno {error.errno}] {error.strerror}") from None
    first_line = text.partition(b"\n")[0]
    foreign = first_line.startswith(b"#!") and b"python" not in first_line
    if path.endswith((".sh", ".js", ".mjs", ".ts", ".ps1")) or (foreign and "." not in path):
        raise _refuse(f"{path} is not Python, and the sandbox has no shell or other interpreter")
    imports.search([os.path.dirname(path)], last)
    vars(main).update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    _run_text(text, path, main)


def _check_is_own(module: str) -> None:
    """The host gave this call secrets for a file of the skill, which a library must not hide."""
    spec = find_spec(module.partition(".")[0])
    place = spec and next(iter(spec.submodule_search_locations or [spec.origin or ""]))
    if not place or not place.startswith(f"{paths.SKILL}/") or place.startswith(f"{paths.SKILL}/."):
        raise _refuse(f"a library hides the skill's module {module}; run it by its path")


def _run(arguments: list[str], locate: Callable[[str], str]) -> None:
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main)["__builtins__"] = builtins
    sys.orig_argv = [sys.executable, *arguments]
    while arguments and arguments[0] in _IGNORED:
        arguments = arguments[1:]
    match arguments or ["-"]:
        case ["-c", code, *rest]:
            sys.argv = ["-c", *map(paths.argument, rest)]
            _search_without_script()
            _run_text(code, "<string>", main)
        case ["-m", module, *rest]:
            sys.argv = ["-m", *map(paths.argument, rest)]
            _search_without_script()
            if locate is paths.script and os.environ.get("PYTHONSAFEPATH"):
                _check_is_own(module)
            _run_module(module)
        case ["-", *rest]:
            sys.argv = ["-", *map(paths.argument, rest)]
            _search_without_script()
            main.__file__ = "<stdin>"
            _run_text(sys.stdin.buffer.read(), "<stdin>", main)
        case ["-V" | "--version", *_]:
            print("Python", sys.version.split()[0])
        case [name, *rest] if not name.startswith("-"):
            sys.argv = [locate(name), *map(paths.argument, rest)]
            _run_file(sys.argv[0], main)
        case _:
            raise _refuse(f"cannot use the option {arguments[0]}\n{USAGE}")


def status(action: Callable[[], Any]) -> int:
    """Ends `action` as python ends a program."""
    try:
        action()
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return (stop.code or 0) & 0xFF
        print(stop.code, file=sys.stderr)
        return 1
    except BaseException as error:
        hints.explain(error)
        sys.excepthook(type(error), error, error.__traceback__)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


def run(arguments: list[str], locate: Callable[[str], str] = paths.script) -> int:
    return status(lambda: _run(arguments, locate))
