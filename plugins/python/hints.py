"""Says what the sandbox lacked when a script fails, even if the script caught the error."""

import os
import sys
import traceback
from collections.abc import Iterable, Sequence
from typing import Any

from . import library

# Packages with no pure wheel, by the name that is imported.
NATIVE = {
    **{name: name for name in "numpy pandas scipy matplotlib lxml torch tensorflow".split()},
    **{name: name for name in "cryptography psutil playwright pyarrow polars duckdb".split()},
    **{name: name for name in "pdfplumber pdf2image reportlab pydantic anthropic openai".split()},
    **{name: name for name in "mcp seaborn pymupdf pypdfium2 tiktoken psycopg2 h5py".split()},
    **{"PIL": "Pillow", "cv2": "opencv-python", "sklearn": "scikit-learn", "fitz": "PyMuPDF"},
    **{"docx": "python-docx", "pptx": "python-pptx", "pydantic_core": "pydantic"},
}
RENAMED = {
    **{"bs4": "beautifulsoup4", "dateutil": "python-dateutil", "dotenv": "python-dotenv"},
    **{"jwt": "PyJWT", "slugify": "python-slugify", "frontmatter": "python-frontmatter"},
}
_OURS = (os.path.dirname(__file__), "/world/", "<frozen importlib._bootstrap")
_notes: dict[str, None] = {}


def note(text: str) -> str:
    """Keeps `text` to be shown if the script fails."""
    _notes[text] = None
    return text


def show() -> None:
    for text in list(_notes)[-5:]:
        print(f"skillcell: {text}", file=sys.stderr)


def missing_module(name: str) -> None:
    top = name.partition(".")[0]
    if top in sys.stdlib_module_names:
        note(f"the module `{top}` is not available in the sandbox's Python")
    elif top in NATIVE:
        note(f"the package `{NATIVE[top]}` needs native code, which cannot run in the sandbox")
    else:
        source = os.environ.get("SKILLCELL_SKILL_PATH", "SOURCE")
        command = f"skillcell add {source} --with {RENAMED.get(top, top)}"
        note(f"the module `{top}` is not installed. If it is pure Python, run: {command}")


class LastFinder:
    """Is asked only for modules that nothing else has found."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> None:
        frame = sys._getframe(1)
        while frame.f_back and "importlib" in frame.f_code.co_filename:
            frame = frame.f_back
        # Libraries try many modules that they can do without.
        by_library = frame.f_code.co_filename.startswith((library.STANDARD, "/skill/.wheels"))
        if path is None and not by_library:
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
    def without_ours(cls: type, frames: Iterable[Any], **options: Any) -> Any:
        theirs = (pair for pair in frames if not pair[0].f_code.co_filename.startswith(_OURS))
        return extract(cls, theirs, **options)

    summary._extract_from_extended_frame_gen = classmethod(without_ours)
