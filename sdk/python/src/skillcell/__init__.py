"""Write a skillcell skill as plain functions: mark each with `@tool`, and run `skillcell build`.

This package also imports under ordinary Python 3.10 or later, for tests and type checkers.
"""

from ._failure import Denied, Failed, Failure, InvalidInput, NotFound, TooLarge, Unavailable
from ._outcome import Attachment, Outcome
from ._skill import progress, tool, wants

__all__ = [
    "Attachment",
    "Denied",
    "Failed",
    "Failure",
    "InvalidInput",
    "NotFound",
    "Outcome",
    "TooLarge",
    "Unavailable",
    "progress",
    "tool",
    "wants",
]
