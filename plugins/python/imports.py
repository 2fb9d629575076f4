"""Which module a name means: the snapshot's, the skill's own, or one that needs mending."""

import importlib
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import FileFinder, FrozenImporter, ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, SupportsIndex

from . import hints, library

# Importing these is most of what a small script does. None may keep the time or random numbers.
PRELOADED = """
    __future__ _colorize _strptime argparse ast base64 bisect calendar collections.abc
    concurrent.futures configparser contextlib copy csv dataclasses datetime decimal difflib
    email.utils encodings.ascii encodings.cp437 encodings.idna encodings.latin_1 encodings.utf_8_sig
    enum fnmatch fractions functools getpass gettext glob gzip hashlib heapq hmac html.parser
    http.client inspect json locale logging pathlib platform pprint queue random re runpy secrets
    shlex shutil signal sqlite3 statistics string struct subprocess tempfile textwrap threading
    tomllib traceback typing unicodedata urllib.parse urllib.request uuid warnings
    xml.dom.minidom xml.etree.ElementTree zipfile zoneinfo openpyxl yaml
""".split()

Mend = Callable[[Any], None]
_mends: dict[str, Mend] = {}
_preloaded: set[str] = set()


def mends(name: str) -> Callable[[Mend], Mend]:
    """Has a function change the module `name` whenever that has been imported."""

    def register(mend: Mend) -> Mend:
        _mends[name] = mend
        if name in sys.modules:
            mend(sys.modules[name])
        return mend

    return register


class Mender:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _mends else None
        if not spec or not (spec.origin or "").startswith((library.STANDARD, "/skill/.wheels")):
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_mend(module: ModuleType) -> None:
            execute(module)
            _mends[name](module)

        loader.exec_module = execute_and_mend
        return spec


class SearchPath(list[str]):
    """A `sys.path` whose first entries hide preloaded modules, as if those were yet to load."""

    def insert(self, index: SupportsIndex, folder: str) -> None:
        super().insert(index, folder)
        if library.PACKAGES in self and self.index(folder) < self.index(library.PACKAGES):
            standard = library.STANDARD in self[: self.index(folder)]
            _forget(_modules_in(folder) - (sys.stdlib_module_names if standard else set()))


class _LastResort(FileFinder):
    """Is not read for a module that cannot be meant to be there, as reading may be denied."""

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        known = fullname in sys.stdlib_module_names or fullname in hints.NATIVE
        if known or hints.caller().startswith(library.PACKAGES):
            return None
        return super().find_spec(fullname, target)


def read_sparingly(folder: str) -> None:
    """Prepares a folder of the user's to end `sys.path`."""
    sys.path_importer_cache[folder] = _LastResort(folder, (SourceFileLoader, [".py"]))


def _modules_in(folder: str) -> set[str]:
    try:
        names = os.listdir(folder or ".")
    except OSError, TypeError:
        return set()
    packages = _preloaded.intersection(names)
    found = {name for name in packages if os.path.exists(os.path.join(folder, name, "__init__.py"))}
    return found | {name[:-3] for name in names if name.endswith(".py")}


def _forget(names: set[str]) -> None:
    if hidden := names & _preloaded:
        _preloaded.difference_update(hidden)
        for name in [name for name in sys.modules if name.partition(".")[0] in hidden]:
            del sys.modules[name]


def search(first: list[str], last: list[str]) -> None:
    """Puts folders before and after the library, and the skill's own wheels within it."""
    sys.path = SearchPath([library.STANDARD, library.PACKAGES, *last])
    if os.path.isdir("/skill/.wheels"):
        sys.path.insert(1, "/skill/.wheels")
    for folder in reversed(first):
        sys.path.insert(0, folder)


def preload(names: Sequence[str]) -> None:
    sys.meta_path.insert(sys.meta_path.index(PathFinder), Mender)
    for name in names:
        importlib.import_module(name)
    # Python itself lets nothing hide built-in and frozen modules, or the encodings.
    fixed = {*sys.builtin_module_names, "encodings", "__main__", __package__}
    tops = {name.partition(".")[0] for name in sys.modules} - fixed
    _preloaded.update(name for name in tops if not FrozenImporter.find_spec(name))
