"""Threads, one at a time: each runs to its end when another waits, or when the program ends.

That is one of the orders in which real threads could have run. Where it is not enough, because two
must take turns, the wait fails and says so.
"""

import contextvars
import itertools
import queue
import threading
import time
from collections.abc import Callable
from typing import Any

from . import hints

_STUCK = "this waits for a thread that cannot go on: in the sandbox, threads run one at a time"
_internals: Any = threading
_running = [threading.main_thread()]
# Each thread that is yet to run, and when it is due: a timer is due later than it was started.
_pending: dict[Any, float] = {}
_identities = itertools.count(1)


class _Idle(BaseException):
    """Unwinds a daemon that waits for more work, as the end of the program would."""


def _run(thread: Any) -> None:
    due = _pending.pop(thread)
    if isinstance(thread, threading.Timer) and not thread.finished.is_set():
        time.sleep(max(0, due - time.monotonic()))
        thread.interval = 0
    _running.append(thread)
    try:
        (thread._context or contextvars.Context()).run(thread.run)
    except _Idle:
        return
    except BaseException:
        thread._invoke_excepthook(thread)
    finally:
        _running.pop()
    del _internals._active[thread.ident]


def _wait(done: Callable[[], bool], timeout: float | None, first: object = None) -> bool:
    end = float("inf") if timeout is None else time.monotonic() + timeout
    while not done():
        thread = (
            first if first in _pending else min(_pending, key=_pending.__getitem__, default=None)
        )
        if thread is not None and _pending[thread] <= end:
            _run(thread)
        elif timeout is None:
            raise _Idle if _running[-1].daemon else RuntimeError(hints.note(_STUCK))
        else:
            time.sleep(max(0, end - time.monotonic()))
            return False
    return True


class _Waiter:
    """What a `Condition` blocks on, and so every event, semaphore, queue and future."""

    def __init__(self) -> None:
        self._held = False

    def acquire(self, blocking: bool = True, timeout: float | None = None) -> bool:
        free = not self._held or (blocking and _wait(lambda: not self._held, timeout))
        self._held = True
        return free

    def release(self) -> None:
        self._held = False


def _start(thread: Any) -> None:
    if thread._started.is_set():
        raise RuntimeError("threads can only be started once")
    thread._ident = next(_identities)
    thread._started.set()
    _internals._active[thread.ident] = thread
    delay = thread.interval if isinstance(thread, threading.Timer) else 0
    _pending[thread] = time.monotonic() + delay


def _join(thread: Any, timeout: float | None = None) -> None:
    if not thread._started.is_set():
        raise RuntimeError("cannot join thread before it is started")
    if thread is _running[-1]:
        raise RuntimeError("cannot join current thread")
    _wait(lambda: thread.ident not in _internals._active, timeout, thread)


def _is_alive(thread: Any) -> bool:
    # A loop that asks this is waiting too.
    if _pending.get(thread, float("inf")) <= time.monotonic():
        _run(thread)
    return thread.ident in _internals._active


def finish() -> None:
    while waited_for := [thread for thread in _pending if not thread.daemon]:
        for thread in waited_for:
            if thread in _pending:
                _run(thread)


def install() -> None:
    for name, method in (("start", _start), ("join", _join), ("is_alive", _is_alive)):
        setattr(threading.Thread, name, method)
    _internals._allocate_lock = _Waiter
    _internals.current_thread = lambda: _running[-1]
    # The one in C blocks where no other thread could run.
    vars(queue)["SimpleQueue"] = vars(queue)["_PySimpleQueue"]
