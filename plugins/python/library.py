"""The standard library and the bundled packages, which are on disk only during the build.

They are kept in memory: as bytecode for importing, and in a zip for sources and data files.
"""

import importlib.abc
import importlib.metadata
import io
import marshal
import os
import sys
import warnings
import zipfile
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from importlib.resources.abc import TraversableResources
from importlib.util import spec_from_file_location
from types import CodeType, ModuleType
from typing import Any

STANDARD = "/python"
PACKAGES = "/python/site-packages"
# These need a screen or native code, or install programs.
LEFT_OUT = {
    *("__pycache__", "config-3.14-wasm32-wasi", "ensurepip", "idlelib", "site-packages"),
    *("tkinter", "turtle.py", "turtledemo"),
}

_bytecode: dict[str, bytes] = {}
_folders: set[str] = set()
_buffer = io.BytesIO()
_archive = zipfile.ZipFile(_buffer, "w", zipfile.ZIP_DEFLATED)


class Loader(importlib.abc.SourceLoader, TraversableResources):  # type: ignore[misc]
    def __init__(self, path: str) -> None:
        self.path = path

    def get_filename(self, fullname: str | None = None) -> str:
        return self.path

    def get_code(self, fullname: str) -> CodeType:
        code: CodeType = marshal.loads(_bytecode[self.path])
        return code

    def get_data(self, path: str) -> bytes:
        try:
            return _archive.read(path[1:])
        except KeyError:
            raise FileNotFoundError(path) from None

    def get_resource_reader(self, fullname: str) -> TraversableResources:
        return self

    def files(self) -> Any:
        return zipfile.Path(_archive, os.path.dirname(self.path)[1:] + "/")


class Folder:
    """Finds the modules of one entry of `sys.path`, or of one package."""

    def __init__(self, path: str) -> None:
        if path not in _folders:
            raise ImportError(path)
        self.path = path

    def find_spec(self, fullname: str, target: ModuleType | None = None) -> ModuleSpec | None:
        stem = f"{self.path}/{fullname.rpartition('.')[2]}"
        for path in (f"{stem}/__init__.py", f"{stem}.py"):
            if path in _bytecode:
                return spec_from_file_location(fullname, path, loader=Loader(path))
        return None

    def iter_modules(self, prefix: str = "") -> Iterator[tuple[str, bool]]:
        for path in _bytecode:
            stem = path.removesuffix(".py").removesuffix("/__init__")
            folder, _, name = stem.rpartition("/")
            if folder == self.path:
                yield prefix + name, stem in _folders


class Distributions(importlib.metadata.DistributionFinder):
    """Tells `importlib.metadata` of the bundled packages."""

    def find_spec(self, *_: object) -> None:
        return None

    def find_distributions(self, context: Any = None) -> Iterator[importlib.metadata.Distribution]:
        if context and PACKAGES not in context.path:
            return
        wanted = context and context.name and context.name.lower().replace("-", "_")
        for folder in sorted(name for name in _folders if name.endswith(".dist-info")):
            if not wanted or os.path.basename(folder).startswith(f"{wanted}-"):
                files: Any = zipfile.Path(_archive, f"{folder[1:]}/")
                yield importlib.metadata.PathDistribution(files)


def _embed(source: str, place: str) -> None:
    _folders.add(place)
    for entry in sorted(os.scandir(source), key=lambda entry: entry.name):
        path = f"{place}/{entry.name}"
        if entry.name in LEFT_OUT:
            continue
        if entry.is_dir():
            _embed(entry.path, path)
            continue
        with open(entry.path, "rb") as file:
            data = file.read()
        _archive.writestr(zipfile.ZipInfo(path[1:]), data, zipfile.ZIP_DEFLATED, 3)
        if path.endswith(".py"):
            _bytecode[path] = marshal.dumps(compile(data, path, "exec", dont_inherit=True))


def install() -> None:
    global _archive
    with warnings.catch_warnings(action="ignore"):
        _embed(STANDARD, STANDARD)
        _embed(os.path.dirname(os.path.dirname(__file__)) + "/site-packages", PACKAGES)
    _archive.close()
    _archive = zipfile.ZipFile(_buffer)
    # The archive indexes its names on first use, which is better done now.
    zipfile.Path(_archive, "python/").joinpath("os.py").exists()

    sys.path_hooks.insert(0, Folder)
    sys.path_importer_cache.clear()
    sys.meta_path.append(Distributions())
    sys.path[:] = [STANDARD, PACKAGES]
    for module in list(sys.modules.values()):
        spec = getattr(module, "__spec__", None)
        if spec and spec.origin in _bytecode:
            module.__loader__ = spec.loader = Loader(spec.origin)
