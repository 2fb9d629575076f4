"""What WASI leaves out of files: permission bits, `/dev/null`, `dup`, and why a path is refused."""

import ast
import builtins
import contextlib
import errno
import functools
import io
import os
import stat
import sys
import weakref
from collections.abc import Callable
from typing import Any, NoReturn, Self

from . import hints, library, paths, system
from .imports import mends

MOUNTS = (paths.WORKSPACE, paths.SKILL, "/data", "/tmp")
DEVICES = {"/dev/stdin": 0, "/dev/stdout": 1, "/dev/stderr": 2}
_NULL = "/tmp/.null"
_REFUSALS = (errno.EACCES, errno.EPERM, errno.EROFS)

_open, _os_open, _scandir, _stat = io.open, os.open, os.scandir, os.stat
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
    if mount is None and not path.startswith(library.STANDARD):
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
    elif isinstance(name, str) and name in DEVICES:
        file, mode, options = DEVICES[name], mode.replace("a", "w"), {**options, "closefd": False}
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


def _with_mode(function: Callable[..., Any]) -> Callable[..., os.stat_result]:
    @functools.wraps(function)
    def call(path: Any, **options: Any) -> os.stat_result:
        # Tracebacks look for the likes of `<string>`, which should not count as a denial.
        if isinstance(path, str) and path.startswith("<") and path.endswith(">"):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        _, (fields, named) = function(path, **options).__reduce__()
        mode = 0o755 if stat.S_ISDIR(fields[0]) else 0o644
        if _modes and not isinstance(path, int):
            mode = _modes.get(_absolute(path), mode)
        owned = (fields[0] | mode, *fields[1:4], system.ID, system.ID, *fields[6:])
        return os.stat_result(owned, named)

    return call


class _Entry:
    """An `os.DirEntry` whose `stat` has permission bits."""

    def __init__(self, entry: os.DirEntry[Any]) -> None:
        self._entry = entry

    def __getattr__(self, name: str) -> Any:
        return getattr(self._entry, name)

    def __fspath__(self) -> Any:
        return self._entry.path

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self._entry.path, follow_symlinks=follow_symlinks)


class _Entries:
    def __init__(self, entries: Any) -> None:
        self._entries = entries

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> _Entry:
        return _Entry(next(self._entries))

    def close(self, *_: object) -> None:
        self._entries.close()

    __enter__, __exit__ = __iter__, close


def _list_entries(path: Any = ".") -> Any:
    entries = _scandir(path)
    # `os.walk` and `glob` have no use for the bits, and are faster without.
    caller = sys._getframe(2).f_code.co_filename
    return _Entries(entries) if caller.startswith((*MOUNTS, "<string>")) else entries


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


def elsewhere(parse: Callable[..., Any]) -> Callable[..., Any]:
    """On a syntax error the parser opens the likes of `<string>`, which would be denied."""

    @functools.wraps(parse)
    def call(*args: Any, **options: Any) -> Any:
        with contextlib.ExitStack() as stack:
            # The working directory may be gone, and then there is no coming back to it.
            if os.path.isdir("."):
                stack.enter_context(contextlib.chdir("/tmp"))
            return parse(*args, **options)

    return call


def _no_copies(*args: Any, **options: Any) -> NoReturn:
    why = "the sandbox has no `os.dup` or `os.dup2`. Use `contextlib.redirect_stdout` or the like"
    raise OSError(errno.ENOTSUP, hints.note(why))


def _mend_capture(module: Any) -> None:
    """pytest captures `sys.stdout` and its kin instead of their descriptors."""
    module.FDCapture, module.FDCaptureBinary = module.SysCapture, module.SysCaptureBinary


def _mend_faulthandler(module: Any) -> None:
    """pytest would copy a descriptor for signals, which never arrive."""
    vars(module).pop("pytest_configure", None)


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
    refusable = ("listdir", "remove", "unlink", "rmdir", "rename", "replace")
    new: dict[str, Any] = {name: _explained(getattr(os, name)) for name in refusable}
    new |= changed | {"open": _explained(_open_descriptor), "chmod": _chmod, "fchmod": _chmod}
    new["scandir"] = _explained(_list_entries)
    new["mkdir"] = _lenient(_explained(os.mkdir))
    for name, function in new.items():
        for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if getattr(os, name, None) in able:
                able.add(function)
        setattr(os, name, function)
    builtins.open = io.open = _open_file
    ast.parse = elsewhere(ast.parse)
    vars(os).update(dup=_no_copies, dup2=_no_copies)
    mends("_pytest.capture")(_mend_capture)
    mends("_pytest.faulthandler")(_mend_faulthandler)
