"""The log and progress. The bindings trap on a value of the wrong type, so none gets there."""

import contextlib
import logging
import operator
from collections.abc import Iterator

from wit_world.imports import host as wit

from skillcell import _skill

_LEVELS = (wit.Level.DEBUG, wit.Level.INFO, wit.Level.WARN, wit.Level.ERROR)


def text(value: object) -> str:
    return str(value).encode(errors="backslashreplace").decode()


def _count(value: int) -> int:
    return min(max(operator.index(value), 0), 2**64 - 1)


def _progress(done: int, total: int | None, message: str) -> None:
    wit.progress(_count(done), None if total is None else _count(total), text(message))


class _Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = _LEVELS[min(max(record.levelno // 10 - 1, 0), 3)]
        try:
            wit.log(level, text(self.format(record)))
        except Exception:
            self.handleError(record)


@contextlib.contextmanager
def building() -> Iterator[None]:
    """There is no host during the build, so it is connected afterwards."""
    logging.root.setLevel(logging.INFO)
    yield
    # One of `logging.basicConfig` would repeat each line on standard error.
    logging.root.handlers[:] = [
        *(each for each in logging.root.handlers if type(each) is not logging.StreamHandler),
        _Log(),
    ]
    _skill.report = _progress
