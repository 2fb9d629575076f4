"""What WASI leaves out of files: permission bits, `/dev/null`, and why a path is refused."""

import builtins
import contextlib
import errno
import functools
import io
import os
import stat
import weakref
from collections.abc import Callable
from typing import Any

from . import hints, paths

MOUNTS = (paths.WORKSPACE, paths.SKILL, "/data", "/tmp")
_DEVICES = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
_NULL = "/tmp/.null"
_REFUSALS = (errno.EACCES, errno.EPERM, errno.EROFS)

_open, _os_open, _stat = io.open, os.open, os.stat
_modes: dict[str, int] = {}
_written: weakref.WeakSet[Any] = weakref.WeakSet()


def _absolute(path: Any) -> str:
    return os.path.abspath(os.fsdecode(path))


def _explain(error: OSError) -> None:
    name = error.filename2 or error.filename
    if not isinstance(name, (str, bytes, os.PathLike)):
        return
    path = _absolute(name)
    mount = next((mount for mount in MOUNTS if f"{path}/".startswith(f"{mount}/")), None)
    if mount is None:
        hints.note(f"{path} is outside the sandbox, which has only {', '.join(MOUNTS)}")
    elif error.errno in _REFUSALS and mount == paths.SKILL:
        error.strerror = f"{error.strerror} (the skill's own folder is read-only)"
        hints.note(f"{path} is in the skill's own folder. Write to the workspace, or to ~ (/data)")
    elif error.errno in _REFUSALS and mount == paths.WORKSPACE:
        hints.note(f"{path} is not granted, or is protected. See `skillcell grant --help`")


def _explained(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **options: Any) -> Any:
        try:
            return function(*args, **options)
        except OSError as error:
            _explain(error)
            raise

    return call


def _null() -> str:
    """A file that stands in for `/dev/null`."""
    _open(_NULL, "wb").close()
    return _NULL


@functools.wraps(_open)
def _open_file(file: Any, mode: str = "r", *args: Any, **options: Any) -> Any:
    name = os.fspath(file) if isinstance(file, os.PathLike) else file
    if name == os.devnull:
        file = _null()
    elif isinstance(name, str) and name in _DEVICES:
        file, options = _DEVICES[name], {**options, "closefd": False}
    try:
        opened = _open(file, mode, *args, **options)
    except OSError as error:
        _explain(error)
        raise
    if "r" not in mode or "+" in mode:
        _written.add(opened)
    return opened


def _open_descriptor(path: Any, flags: int, mode: int = 0o777, *, dir_fd: int | None = None) -> int:
    return _os_open(_null() if path == os.devnull else path, flags, mode, dir_fd=dir_fd)


def _with_mode(function: Callable[..., os.stat_result]) -> Callable[..., os.stat_result]:
    @functools.wraps(function)
    def call(path: Any, **options: Any) -> os.stat_result:
        _, (fields, named) = function(path, **options).__reduce__()  # type: ignore[misc]
        mode = 0o755 if stat.S_ISDIR(fields[0]) else 0o644
        if _modes and not isinstance(path, int):
            mode = _modes.get(_absolute(path), mode)
        return os.stat_result((fields[0] | mode, *fields[1:]), named)

    return call


def _chmod(path: Any, mode: int, **options: Any) -> None:
    """The mode lasts for the call, which is enough to put it in an archive."""
    _stat(path, **options)
    if not isinstance(path, int):
        _modes[_absolute(path)] = stat.S_IMODE(mode)


def _lenient(mkdir: Callable[..., None]) -> Callable[..., None]:
    """A folder that exists is reported so, before any question of who may make it."""

    @functools.wraps(mkdir)
    def call(path: Any, *args: Any, **options: Any) -> None:
        if not options.get("dir_fd") and os.path.isdir(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), os.fspath(path))
        mkdir(path, *args, **options)

    return call


def holds_module(module: object) -> bool:
    """Whether `module` is the script's own, and not a library's."""
    path = str(getattr(module, "__dict__", {}).get("__file__"))
    return path.startswith(MOUNTS) and not path.startswith("/skill/.wheels/")


def flush() -> None:
    for file in list(_written):
        with contextlib.suppress(ValueError):
            file.flush()


def install() -> None:
    changed = {name: _with_mode(getattr(os, name)) for name in ("stat", "lstat", "fstat")}
    refusable = ("listdir", "scandir", "remove", "unlink", "rmdir", "rename", "replace")
    new: dict[str, Any] = {name: _explained(getattr(os, name)) for name in refusable}
    new |= changed | {"open": _explained(_open_descriptor), "chmod": _chmod, "fchmod": _chmod}
    new["mkdir"] = _lenient(_explained(os.mkdir))
    for name, function in new.items():
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if getattr(os, name, None) in able:
                able.add(function)
        setattr(os, name, function)
    builtins.open = io.open = _open_file
