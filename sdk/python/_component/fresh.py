"""Keeps what belongs to one call out of the snapshot.

The top level of a module runs once, during the build. A variable, a time or a random number that
it kept would be the same in every call, so asking for one there is an error.
"""

import contextlib
import datetime
import os
import random
import sys
import time
import uuid
from collections.abc import Iterator
from types import FrameType
from typing import Any

from _skillcell import exchange
from _skillcell.paths import SKILL

from .errors import Refusal

_CLOCKS = {
    f"{name}{unit}" for name in ("time", "monotonic", "perf_counter") for unit in ("", "_ns")
}
_TODAY = {"now", "utcnow", "today"}
_SHARED = vars(random)["_inst"]
_unseeded: list[random.Random] = []


def reseed() -> None:
    """componentize-py seeds only the generator behind the functions of `random`."""
    for generator in _unseeded:
        generator.seed()


def _is_random(owner: object) -> bool:
    return owner is _SHARED or isinstance(owner, random.SystemRandom) or owner in _unseeded


def _native_use(function: Any) -> str | None:
    owner, name = getattr(function, "__self__", None), function.__name__
    is_date = isinstance(owner, type) and issubclass(owner, datetime.date)
    if (owner is time and name in _CLOCKS) or (is_date and name in _TODAY):
        return "the clock"
    if function is os.urandom or (isinstance(owner, random.Random) and _is_random(owner)):
        return "random numbers"
    return None


def _python_use(frame: FrameType) -> str | None:
    module, name = frame.f_globals.get("__name__"), frame.f_code.co_name
    owner = frame.f_locals.get("self") if module in ("os", "collections.abc", "random") else None
    if owner is os.environ or (module, name) == ("os", "getenv"):
        return "the environment"
    if module == "random" and name not in ("__init__", "getstate") and owner and _is_random(owner):
        return "random numbers"
    if (module == "secrets" and name != "<module>") or frame.f_code is uuid.uuid4.__code__:
        return "random numbers"
    return None


def _profile(frame: FrameType, event: str, argument: Any) -> None:
    caller, use = frame.f_back if event == "call" else frame, None
    if event == "call" and frame.f_code is random.Random.seed.__code__:
        generator = frame.f_locals["self"]
        if generator in _unseeded:
            _unseeded.remove(generator)
        if frame.f_locals["a"] is None and generator is not _SHARED:
            _unseeded.append(generator)
            return
    if event == "call" and frame.f_code is exchange.send.__code__:
        use = "the network"
    elif caller and caller.f_code.co_filename.startswith(f"{SKILL}/"):
        if event == "call":
            use = _python_use(frame)
        elif event == "c_call":
            use = _native_use(argument)
    if use:
        raise Refusal(
            f"this uses {use} at the top level of a module, which runs once, when the skill is "
            "built; move it into a tool, or a function that one calls"
        )


@contextlib.contextmanager
def watch() -> Iterator[None]:
    sys.setprofile(_profile)
    try:
        yield
    finally:
        sys.setprofile(None)
