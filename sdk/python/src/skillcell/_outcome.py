"""What a tool gives back, and its form as JSON."""

from __future__ import annotations

import dataclasses
import datetime
import enum
import json
import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Generic, TypeVar

Data_co = TypeVar("Data_co", covariant=True)
Data = TypeVar("Data")


@dataclasses.dataclass(frozen=True)
class Attachment:
    """An image or another file: its bytes, or its path in the workspace."""

    media_type: str
    content: bytes | bytearray | str | os.PathLike[str]


@dataclasses.dataclass(frozen=True)
class Outcome(Generic[Data_co]):
    """A result with more to say than its data."""

    data: Data_co
    message: str = ""
    """A sentence for the caller."""
    _: dataclasses.KW_ONLY
    next: Sequence[str] = ()
    """Tools worth calling next: this skill's by bare name, others as `SKILL__TOOL`."""
    attachments: Sequence[Attachment] = ()
    is_partial: bool = False

    @staticmethod
    def partial(
        data: Data,
        message: str,
        *,
        next: Sequence[str] = (),
        attachments: Sequence[Attachment] = (),
    ) -> Outcome[Data]:
        """The result is useful, but something is missing. `message` says what."""
        return Outcome(data, message, next=next, attachments=attachments, is_partial=True)


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, (bytes, bytearray, memoryview)):
        raise TypeError("JSON has no bytes; decode them, or give them as an `Attachment`")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Collection):
        return list(value)
    raise TypeError(f"JSON has no form for `{type(value).__name__}`")


to_json = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_plain
).encode
