"""How a call fails."""

from typing import ClassVar


class Failure(Exception):
    """A call that did not work. Its writes vanish.

    Its text says what happened, to what, and what to do next.
    """

    kind: ClassVar[str] = "failed"


class InvalidInput(Failure):
    """The caller should change the input."""

    kind = "invalid-input"


class NotFound(Failure):
    """Something that the input names does not exist."""

    kind = "not-found"


class Denied(Failure):
    """The skill lacks a grant."""

    kind = "denied"


class Failed(Failure):
    """No other kind fits."""


class TooLarge(Failure):
    """The job passes a limit."""

    kind = "too-large"


class Unavailable(Failure):
    """A later try may work."""

    kind = "unavailable"
