"""Lets a module read the files beside its `__file__`, though they are not on any disk."""

import builtins
import contextlib
import errno
import functools
import importlib.resources
import io
import os
import pathlib
import stat
import tokenize
import zipfile
from collections.abc import Callable, Iterator
from typing import Any

from _skillcell import library
from _skillcell.paths import SKILL

APP = os.path.dirname(os.path.dirname(__file__))
"""The folder that `build_skill.py` has filled. It is there only during the build."""
_is_building = False


def _open(entry: zipfile.Path, mode: str = "r", _: int = -1, *args: Any, **options: Any) -> Any:
    if mode.strip("bt") != "r":
        raise PermissionError(errno.EROFS, os.strerror(errno.EROFS), f"/{entry.at}")
    options.pop("buffering", None)
    data = io.BytesIO(entry.read_bytes())
    return data if "b" in mode else io.TextIOWrapper(data, *args, **options)


def _stat(entry: zipfile.Path, **_: Any) -> os.stat_result:
    mode = stat.S_IFDIR | 0o555 if entry.is_dir() else stat.S_IFREG | 0o444
    size = 0 if entry.is_dir() else entry.root.getinfo(entry.at).file_size
    return os.stat_result((mode, 0, 0, 1, 0, 0, size, 0, 0, 0))


def _list(entry: zipfile.Path) -> list[str]:
    return [each.name for each in entry.iterdir()]


def _anywhere(on_disk: Callable[..., Any], embedded: Callable[..., Any]) -> Any:
    @functools.wraps(on_disk)
    def call(*args: Any, **options: Any) -> Any:
        path = os.fspath(args[0]) if args and isinstance(args[0], (str, os.PathLike)) else None
        if isinstance(path, str):
            if path.startswith(f"{library.STANDARD}/"):
                if not (entry := library.entry(os.path.normpath(path))).exists():
                    raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
                return embedded(entry, *args[1:], **options)
            if _is_building and f"{path}/".startswith(f"{SKILL}/"):
                args = (f"{APP}/files{path.removeprefix(SKILL)}", *args[1:])
        return on_disk(*args, **options)

    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        if on_disk in able:
            able.add(call)
    return call


def install() -> None:
    builtins.open = io.open = vars(tokenize)["_builtin_open"] = _anywhere(io.open, _open)
    os.stat, os.lstat = _anywhere(os.stat, _stat), _anywhere(os.lstat, _stat)
    os.listdir = _anywhere(os.listdir, _list)
    # It would make a copy in /tmp, which neither exists in the build nor outlasts it.
    as_file: Any = importlib.resources.as_file
    copy = as_file.dispatch(object)
    archive = library.entry(library.STANDARD).root
    as_file.register(
        zipfile.Path,
        lambda entry: (
            contextlib.nullcontext(pathlib.Path("/", entry.at))
            if entry.root is archive
            else copy(entry)
        ),
    )


class _Entry:
    """An `os.DirEntry` that goes by `os.stat`."""

    def __init__(self, folder: Any, name: str) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> Any:
        return self.path

    def __getattr__(self, name: str) -> Any:
        return getattr(pathlib.Path(self.path), name)


class _Entries(io.IOBase):
    """What `os.scandir` gives: an iterator that can be closed, and used in `with`."""

    def __init__(self, path: Any = ".") -> None:
        self._entries = iter([_Entry(path, name) for name in os.listdir(path)])

    def __next__(self) -> Any:
        return next(self._entries)


@contextlib.contextmanager
def building() -> Iterator[None]:
    """The host mounts the skill's folder only for a call. Until then, a copy stands in."""
    global _is_building
    _is_building, scandir = True, os.scandir
    vars(os)["scandir"] = _Entries
    yield
    _is_building, os.scandir = False, scandir
