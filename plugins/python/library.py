"""The standard library and the bundled packages, which are on disk only during the build.

They are kept in memory: as bytecode for importing, and in a zip for sources and data files.
"""

import contextlib
import importlib.abc
import importlib.metadata
import io
import marshal
import os
import sys
import warnings
import zipfile
from collections.abc import Iterator, Mapping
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


class Compiler:
    """Decides the form in which bytecode is kept. This one is the quickest to import."""

    def dump(self, source: bytes, path: str) -> bytes:
        return marshal.dumps(compile(source, path, "exec", dont_inherit=True))

    def load(self, kept: bytes) -> CodeType:
        code: CodeType = marshal.loads(kept)
        return code


_compiler = Compiler()
_bytecode: dict[str, bytes] = {}
_folders: set[str] = set()
_buffer = io.BytesIO()
_archive = zipfile.ZipFile(_buffer, "w", zipfile.ZIP_DEFLATED)


def entry(path: str) -> zipfile.Path:
    """An embedded file or folder, which may not exist."""
    return zipfile.Path(_archive, f"{path[1:]}/" if path in _folders else path[1:])


class Loader(importlib.abc.SourceLoader, TraversableResources):  # type: ignore[misc]
    def __init__(self, path: str) -> None:
        self.path = path

    def get_filename(self, fullname: str | None = None) -> str:
        return self.path

    def get_code(self, fullname: str) -> CodeType:
        return _compiler.load(_bytecode[self.path])

    def get_data(self, path: str) -> bytes:
        try:
            return _archive.read(path[1:])
        except KeyError:
            raise FileNotFoundError(path) from None

    def get_resource_reader(self, fullname: str) -> TraversableResources:
        return self

    def files(self) -> Any:
        return entry(os.path.dirname(self.path))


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
        if stem not in _folders:
            return None
        namespace = ModuleSpec(fullname, None)
        namespace.submodule_search_locations = [stem]
        return namespace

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
                files: Any = entry(folder)
                yield importlib.metadata.PathDistribution(files)


def _embed(source: str, place: str) -> None:
    _folders.add(place)
    for item in sorted(os.scandir(source), key=lambda item: item.name):
        path = f"{place}/{item.name}"
        if item.name in LEFT_OUT:
            continue
        if item.is_dir():
            _embed(item.path, path)
            continue
        with open(item.path, "rb") as file:
            data = file.read()
        _archive.writestr(zipfile.ZipInfo(path[1:]), data, zipfile.ZIP_DEFLATED, 3)
        if path.endswith(".py"):
            # Packages hold templates and samples that are not meant to be imported.
            with contextlib.suppress(SyntaxError):
                _bytecode[path] = _compiler.dump(data, path)


def install(more: Mapping[str, str] = {}, compiler: Compiler = _compiler) -> None:
    """Also embeds the folders in `more`, each under the place that it gets on `sys.path`."""
    global _archive, _compiler
    _compiler = compiler
    with warnings.catch_warnings(action="ignore"):
        _embed(STANDARD, STANDARD)
        _embed(os.path.dirname(os.path.dirname(__file__)) + "/site-packages", PACKAGES)
        for place, source in more.items():
            _embed(source, place)
    _archive.close()
    _archive = zipfile.ZipFile(_buffer)
    # The archive indexes its names on first use, which is better done now.
    entry(STANDARD).joinpath("os.py").exists()

    sys.path_hooks.insert(0, Folder)
    sys.path_importer_cache.clear()
    sys.meta_path.append(Distributions())
    sys.path[:] = [*more, STANDARD, PACKAGES]
    for module in list(sys.modules.values()):
        spec = getattr(module, "__spec__", None)
        if spec and spec.origin in _bytecode:
            module.__loader__ = spec.loader = Loader(spec.origin)
