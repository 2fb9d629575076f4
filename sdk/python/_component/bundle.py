"""The Python that a skill finds: its library, its packages, and the stand-ins for a system."""

import contextlib
import gc
import hashlib
import marshal
import sys
import zlib
from types import CodeType

from _skillcell import files, hints, imports, library, network, pools, programs, system, threads
from _skillcell.paths import SKILL

from . import data_files
from .data_files import APP

_CACHE = f"{APP}/bytecode"
# Text in these encodings, and a traceback, are too common to wait for an import.
_PRELOADED = ["encodings.ascii", "encodings.idna", "encodings.latin_1", "_colorize"]


class _Packer(library.Compiler):
    """Compresses bytecode, which a skill rarely imports late, and reuses the last build's."""

    def __init__(self) -> None:
        self._last: dict[bytes, bytes] = {}
        self._used: dict[bytes, bytes] = {}
        with contextlib.suppress(OSError, EOFError, ValueError), open(_CACHE, "rb") as file:
            self._last.update(iter(lambda: marshal.load(file), None))

    def dump(self, source: bytes, path: str) -> bytes:
        key = hashlib.sha1(f"{sys.version} {path} ".encode() + source).digest()
        self._used[key] = self._last.get(key) or zlib.compress(super().dump(source, path))
        return self._used[key]

    def load(self, kept: bytes) -> CodeType:
        return super().load(zlib.decompress(kept))

    def save(self) -> None:
        with open(f"{_CACHE}.new", "wb") as file:
            # One at a time, since memory that the build has used stays in the snapshot.
            for pair in self._used.items():
                marshal.dump(pair, file)
        self._last, self._used = {}, {}


def install() -> None:
    packer = _Packer()
    library.install({SKILL: f"{APP}/sources"}, packer)
    packer.save()
    for part in (system, files, hints, threads, programs, network, pools, data_files):
        part.install()
    imports.preload(_PRELOADED)
    system.open_streams()


def wipe() -> None:
    """Zeroes the memory that the build has freed, which then takes no room in the component."""
    gc.collect()
    # An object's `id` is its address, and the allocator fills holes before it goes higher.
    top, blocks = max(map(id, gc.get_objects())), []
    for size in (1 << 16, 1 << 12, 1 << 9):
        while id(block := bytes(size)) < top:
            blocks.append(block)
