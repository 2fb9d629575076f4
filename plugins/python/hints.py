"""Says what the sandbox lacked when a script fails, even if the script caught the error."""

import os
import sys
import tomllib
import traceback
from collections.abc import Iterable, Sequence
from typing import Any

from . import library

with open(f"{os.path.dirname(__file__)}/modules.toml", "rb") as _file:
    _known = tomllib.load(_file)
NATIVE: list[str] = _known["native"]
PACKAGES: dict[str, str] = _known["packages"]
# These act on their caller's behalf: most of them import a native half, which is missing.
_PASSING = {"importlib", "importlib.util", "subprocess", "bz2", "ctypes", "curses", "lzma"}
_OURS = (os.path.dirname(__file__), "/world/", "<frozen importlib._bootstrap")
_notes: dict[str, bool] = {}


def note(text: str, *, always: bool = False) -> str:
    """Keeps `text` to be shown if the script fails, or however it ends."""
    _notes[text] = always or _notes.get(text, False)
    return text


def show(failed: bool) -> None:
    for text in [text for text, always in _notes.items() if always or failed][-5:]:
        print(f"skillcell: {text}", file=sys.stderr)


def caller() -> str:
    """The file of the code that has asked for a module or a program."""
    frame = sys._getframe(1)
    while frame.f_back and (
        frame.f_code.co_filename.startswith(_OURS) or frame.f_globals.get("__name__") in _PASSING
    ):
        frame = frame.f_back
    return frame.f_code.co_filename


def missing_module(name: str) -> None:
    top = name.partition(".")[0]
    package = PACKAGES.get(top, top)
    if top in sys.stdlib_module_names:
        note(f"the module `{top.lstrip('_')}` is not available in the sandbox's Python")
    elif top in NATIVE:
        note(f"the package `{package}` needs native code, which cannot run in the sandbox")
    else:
        source = os.environ.get("SKILLCELL_SKILL_PATH", "SOURCE")
        command = f"skillcell add {source} --with {package}"
        note(f"the module `{top}` is not installed. If it is pure Python, run: {command}")


class LastFinder:
    """Is asked only for modules that nothing else has found."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> None:
        # Libraries try many modules that they can do without.
        if path is None and not caller().startswith((library.STANDARD, "/skill/.wheels")):
            missing_module(name)


def explain(error: BaseException) -> None:
    """Notes the cause of an error that nothing caught."""
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        missing_module(error.name)
    elif isinstance(error, MemoryError):
        note("the script ran out of memory. Raise the skill's `memory` limit")


def install() -> None:
    sys.meta_path.append(LastFinder)
    summary: Any = traceback.StackSummary
    extract = summary._extract_from_extended_frame_gen.__func__

    # Every traceback is made here, whether Python prints it or the script does.
    def without_ours(cls: type, /, frames: Iterable[Any], **options: Any) -> Any:
        theirs = (pair for pair in frames if not pair[0].f_code.co_filename.startswith(_OURS))
        return extract(cls, theirs, **options)

    summary._extract_from_extended_frame_gen = classmethod(without_ours)
