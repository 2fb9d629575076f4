"""The process and the user that scripts expect to have."""

import collections
import gc
import io
import os
import signal
import socket
import sys
import time
from types import ModuleType
from typing import Any

from wit_world.imports.exit import exit_with_code

USER = "skill"
ID = 1000
_Account = collections.namedtuple(
    "_Account", "pw_name pw_passwd pw_uid pw_gid pw_gecos pw_dir pw_shell"
)
_started = 0


def start() -> None:
    """Starts the clocks that would otherwise count from the build."""
    global _started
    _started = time.monotonic_ns()
    vars(sys.modules["logging"])["_startTime"] = time.time_ns()


def log_in() -> None:
    """Sets the variables that a shell would have."""
    for name, value in (("HOME", "/data"), ("USER", USER), ("PATH", "/usr/bin")):
        os.environ.setdefault(name, value)


def _stream(number: int, mode: str, name: str, errors: str) -> None:
    raw = io.FileIO(number, mode, closefd=False)
    raw.name = f"<{name}>"
    buffer = io.BufferedReader(raw) if mode == "r" else io.BufferedWriter(raw)
    # Each line goes out as it ends, so a trap or a limit loses none.
    stream = io.TextIOWrapper(buffer, "utf-8", errors, "\n", line_buffering=mode == "w")
    vars(stream)["mode"] = mode
    vars(sys).update({name: stream, f"__{name}__": stream})


def open_streams() -> None:
    _stream(0, "r", "stdin", "surrogateescape")
    _stream(1, "w", "stdout", "surrogateescape")
    _stream(2, "w", "stderr", "backslashreplace")


def freeze() -> None:
    """Readies the heap for the snapshot."""
    # A collection that visited the snapshot's objects would copy every page that holds one.
    gc.collect()
    gc.freeze()
    # Most scripts make few cycles, and looking for them often takes much of a heavy job's time.
    gc.set_threshold(50_000)


def provide(name: str, **members: Any) -> None:
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(members)


def _account(key: int | str) -> _Account:
    if key not in (ID, USER):
        raise KeyError(key)
    return _Account(USER, "x", ID, ID, "", "/data", "")


def nothing(*args: Any, **options: Any) -> None:
    return None


def install() -> None:
    sys.executable = "/usr/bin/python3"
    sys.dont_write_bytecode = True
    vars(os).update(dict.fromkeys(("getuid", "geteuid", "getgid", "getegid"), lambda: ID))
    vars(os).update(getlogin=lambda: USER, getppid=lambda: 1, umask=lambda mask: 0o022)
    vars(os).update(_exit=lambda code: exit_with_code(code & 0xFF))
    vars(socket).update(gethostname=lambda: "sandbox")
    # No signal ever arrives. The call's own deadline stands in for an alarm.
    vars(signal).update(alarm=lambda seconds: 0)
    vars(time).update(
        process_time_ns=lambda: time.monotonic_ns() - _started,
        process_time=lambda: (time.monotonic_ns() - _started) / 1e9,
    )
    provide("pwd", getpwuid=_account, getpwnam=_account, getpwall=lambda: [_account(ID)])
    # A call is a transaction, so it has each file to itself already.
    locks = {"LOCK_SH": 1, "LOCK_EX": 2, "LOCK_NB": 4, "LOCK_UN": 8}
    provide("fcntl", flock=nothing, lockf=nothing, **locks)
