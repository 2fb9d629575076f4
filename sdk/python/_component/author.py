"""Loads the author's modules."""

import ast
import contextlib
import importlib
import json
import linecache
import pathlib
import sys
import tokenize
import warnings
from collections.abc import Iterator
from typing import Any

from _skillcell.paths import SKILL

from .data_files import APP
from .errors import Refusal

ENTRY = "skill.py"
# Importing these does something.
_EAGER = {"antigravity", "this"}


def project() -> dict[str, Any]:
    """The skill's name, version and description."""
    return dict(json.loads(pathlib.Path(APP, "project.json").read_bytes()))


def load() -> None:
    root = pathlib.Path(APP, "sources")
    for top in root.iterdir():
        if top.stem in sys.stdlib_module_names and (top.is_file() or any(top.glob("__init__.py"))):
            raise Refusal(f"{top.name} would hide the standard library's `{top.stem}`; rename it")
    imported: set[str] = set()
    for source in sorted(root.rglob("*.py")):
        path = f"{SKILL}/{source.relative_to(root)}"
        with tokenize.open(source) as file:
            text = file.read()
        # With no time of change, it is never compared with a file that may be gone or different.
        linecache.cache[path] = (len(text), None, text.splitlines(keepends=True), path)
        compile(text, path, "exec", dont_inherit=True)
        imported.update(_imports(ast.parse(text, path)))
    importlib.import_module(ENTRY.removesuffix(".py"))
    # Otherwise an import inside a function would be done again in every call.
    standard = sys.stdlib_module_names - _EAGER
    for name in sorted(name for name in imported if name.partition(".")[0] in standard):
        with contextlib.suppress(ImportError), warnings.catch_warnings(action="ignore"):
            importlib.import_module(name)


def _imports(tree: ast.AST) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
