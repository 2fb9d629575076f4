"""Pools that do each job as it is given, and an event loop that needs no sockets."""

import concurrent.futures
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import Any, Self

from . import programs, system
from .imports import mends


class SerialExecutor(Executor):
    def __init__(
        self,
        max_workers: int | None = None,
        thread_name_prefix: object = None,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[Any] = (),
        **options: Any,
    ) -> None:
        if max_workers is not None and max_workers <= 0:
            raise ValueError("max_workers must be greater than 0")
        self._max_workers = max_workers or 1
        if initializer:
            initializer(*initargs)

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except BaseException as error:
            future.set_exception(error)
        return future


class _Result:
    def __init__(self, future: Future[Any], callback: Any, error_callback: Any) -> None:
        self.get = future.result
        self.ready = future.done
        self.wait = lambda timeout=None: None
        self.successful = lambda: future.exception() is None
        if then := callback if future.exception() is None else error_callback:
            then(future.exception() or future.result())


class SerialPool:
    """Stands in for `multiprocessing.Pool`."""

    def __init__(
        self, processes: Any = None, initializer: Any = None, initargs: Any = (), *_: Any, **__: Any
    ) -> None:
        self._executor = SerialExecutor(processes, None, initializer, initargs)

    def imap(self, func: Any, iterable: Any, chunksize: Any = None) -> Iterator[Any]:
        return self._executor.map(func, iterable)

    imap_unordered = imap

    def map(self, func: Any, iterable: Any, chunksize: Any = None) -> list[Any]:
        return list(self.imap(func, iterable))

    def starmap(self, func: Any, iterable: Any, chunksize: Any = None) -> list[Any]:
        return self.map(lambda args: func(*args), iterable)

    def apply(self, func: Any, args: Any = (), kwds: Any = None) -> Any:
        return func(*args, **(kwds or {}))

    def apply_async(
        self,
        func: Any,
        args: Any = (),
        kwds: Any = None,
        callback: Any = None,
        error_callback: Any = None,
    ) -> _Result:
        future = self._executor.submit(self.apply, func, args, kwds)
        return _Result(future, callback, error_callback)

    def map_async(self, func: Any, iterable: Any, chunksize: Any = None, **then: Any) -> _Result:
        return self.apply_async(self.map, (func, iterable), **then)

    def close(self, *_: object) -> None:
        pass

    join = terminate = __exit__ = close

    def __enter__(self) -> Self:
        return self


def _mend_multiprocessing(module: Any) -> None:
    module.Pool = SerialPool
    module.context.BaseContext.Pool = SerialPool
    module.cpu_count = lambda: 1
    module.Lock, module.RLock = threading.Lock, threading.RLock


def _mend_pool(module: Any) -> None:
    module.Pool = module.ThreadPool = SerialPool


def _mend_asyncio(module: Any) -> None:
    class EventLoop(module.BaseEventLoop):  # type: ignore[misc]
        """With no sockets to watch, waiting is sleeping."""

        def __init__(self) -> None:
            super().__init__()
            self._selector = self
            self._woken = threading.Event()

        def select(self, timeout: float | None) -> None:
            # Waiting on an event lets threads run, and fails if nothing can ever happen.
            self._woken.wait(timeout)
            self._woken.clear()

        def _write_to_self(self) -> None:
            self._woken.set()

        def _process_events(self, events: None) -> None:
            pass

        def add_signal_handler(self, *args: Any) -> None:
            pass

        async def shutdown_default_executor(self, timeout: float | None = None) -> None:
            pass

        async def _make_subprocess_transport(
            self, protocol: Any, args: Any, *_: Any, **__: Any
        ) -> None:
            raise programs.missing(args)

    module.EventLoop = module.SelectorEventLoop = EventLoop
    module.unix_events._UnixDefaultEventLoopPolicy._loop_factory = EventLoop


def install() -> None:
    executors = ("ThreadPoolExecutor", "ProcessPoolExecutor")
    vars(concurrent.futures).update(dict.fromkeys(executors, SerialExecutor))
    mends("concurrent.futures.thread")(lambda m: setattr(m, executors[0], SerialExecutor))
    mends("multiprocessing")(_mend_multiprocessing)
    mends("multiprocessing.pool")(_mend_pool)
    mends("asyncio")(_mend_asyncio)
    # `multiprocessing` imports these, for work that is never reached here.
    system.provide("_multiprocessing")
    system.provide("_posixshmem")
