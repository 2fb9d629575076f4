"""A type hint as a JSON Schema, and the way from JSON that has passed it to that type."""

import dataclasses
import datetime
import enum
import json
import pathlib
import types
import typing
from collections import abc
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from . import _docstring, _union
from ._outcome import Outcome, to_json

Schema = dict[str, Any]
REQUIRED: Any = object()
"""In the place of a default."""


class Unsupported(Exception):
    """A hint or a default that has no form in JSON."""


def _same(value: Any) -> Any:
    return value


class Shape(NamedTuple):
    schema: Schema
    load: Callable[[Any], Any] = _same


class Field(NamedTuple):
    name: str
    hint: Any
    default: Any = REQUIRED


_SIMPLE: dict[Any, Shape] = {
    Any: Shape({}),
    object: Shape({}),
    None: Shape({"type": "null"}),
    type(None): Shape({"type": "null"}),
    typing.NoReturn: Shape({}),
    bool: Shape({"type": "boolean"}),
    # JSON Schema takes `1.0` for an integer.
    int: Shape({"type": "integer"}, int),
    float: Shape({"type": "number"}, float),
    str: Shape({"type": "string"}),
    pathlib.Path: Shape({"type": "string"}, pathlib.Path),
    datetime.date: Shape({"type": "string", "format": "date"}, datetime.date.fromisoformat),
    datetime.datetime: Shape(
        {"type": "string", "format": "date-time"}, datetime.datetime.fromisoformat
    ),
}
_ARRAYS: dict[Any, type] = {kind: kind for kind in (list, tuple, set, frozenset)}
_ARRAYS |= {abc.Sequence: list, abc.Collection: list, abc.Iterable: list, abc.Set: frozenset}
_SUPPORTED = (
    "use str, int, float, bool, None, Any, Path, date, datetime, a Literal, an Enum, a dataclass, "
    "a TypedDict, or a list, tuple, set, dict or union of those"
)


class Shaper:
    """Makes one schema: a tool's input, or its output."""

    def __init__(self, *, is_input: bool) -> None:
        self._is_input = is_input
        self._records: dict[type, Shape | None] = {}
        self._recursive: dict[type, str] = {}
        self._definitions: dict[str, Schema] = {}

    def whole(self, shape: Shape) -> Schema:
        """The schema of `shape`, with the definitions that it refers to."""
        return shape.schema | ({"$defs": self._definitions} if self._definitions else {})

    def of(self, hint: Any) -> Shape:
        origin, arguments = typing.get_origin(hint) or hint, typing.get_args(hint)
        if not isinstance(origin, abc.Hashable):
            raise Unsupported(f"`{hint}` is not a type; {_SUPPORTED}")
        if origin in _SIMPLE:
            return _SIMPLE[origin]
        if origin is typing.Annotated:
            return _annotated(self.of(arguments[0]), arguments[1:])
        if isinstance(hint, typing.NewType):
            return self.of(hint.__supertype__)
        # These go by name, since Python 3.10 lacks them.
        if type(hint).__name__ == "TypeAliasType":
            return self.of(hint.__value__)
        if str(origin) in ("typing.Required", "typing.NotRequired", "typing.ReadOnly"):
            return self.of(arguments[0])
        if origin is Outcome and not self._is_input:
            return self.of(arguments[0] if arguments else Any)
        if origin in (typing.Union, types.UnionType):
            return _either([self.of(member) for member in arguments], self._definitions)
        if origin is typing.Literal:
            return _choice(arguments)
        if origin is tuple and arguments and arguments[-1] is not ...:
            return _tuple([self.of(place) for place in arguments])
        if origin in _ARRAYS:
            return _array(_ARRAYS[origin], self.of(arguments[0] if arguments else Any))
        if origin in (dict, abc.Mapping):
            key, value = arguments or (str, Any)
            if key not in (str, Any):
                raise Unsupported(f"the keys of `{hint}` must be `str`, as JSON's are")
            return _mapping(self.of(value))
        if isinstance(hint, enum.EnumMeta):
            return _choice(hint)
        if isinstance(hint, type) and (dataclasses.is_dataclass(hint) or typing.is_typeddict(hint)):
            return self._record(hint)
        name = hint.__name__ if isinstance(hint, type) else hint
        raise Unsupported(f"JSON has no form for `{name}`; {_SUPPORTED}")

    def fields(self, fields: Iterable[Field], about: dict[str, str]) -> Shape:
        """An object of `fields`. It loads as a dictionary."""
        properties, required, loads = {}, [], {}
        for name, hint, default in fields:
            try:
                schema, load = self.of(hint)
                described = {"description": about[name]} if name in about else {}
                properties[name] = described | schema | _default(default)
            except Unsupported as error:
                raise Unsupported(f"`{name}`: {error}") from None
            if default is REQUIRED:
                required.append(name)
            if load is not _same:
                loads[name] = load
        schema = {"type": "object", "properties": properties}
        schema |= {"required": required} if required else {}
        schema |= {"additionalProperties": False} if self._is_input else {}

        def load_fields(value: dict[str, Any]) -> dict[str, Any]:
            for name, load in loads.items():
                if name in value:
                    try:
                        value[name] = load(value[name])
                    except (ValueError, OverflowError) as error:
                        raise ValueError(f"`{name}`: {error}") from None
            return value

        return Shape(schema, load_fields if loads else _same)

    def _record(self, kind: Any) -> Shape:
        if kind not in self._records:
            self._records[kind] = None
            about = _docstring.parse(kind.__doc__)[1]
            schema, load = self.fields(self._fields_of(kind), about)
            self._records[kind] = Shape(schema, lambda value: kind(**load(value)))
            if kind in self._recursive:
                self._definitions[self._recursive[kind]] = schema
        if shape := self._records[kind]:
            return shape
        name = self._recursive.setdefault(kind, f"{kind.__name__}{len(self._recursive) or ''}")
        return Shape({"$ref": f"#/$defs/{name}"}, lambda value: self._record(kind).load(value))

    def _fields_of(self, kind: Any) -> Iterable[Field]:
        hints = typing.get_type_hints(kind, include_extras=True)
        if typing.is_typeddict(kind):
            for name, hint in hints.items():
                # `__required_keys__` misses these marks where annotations are strings.
                marks = {"typing.Required": True, "typing.NotRequired": False}
                needed = marks.get(str(typing.get_origin(hint)), name in kind.__required_keys__)
                yield Field(name, hint, REQUIRED if needed else None)
            return
        for field in dataclasses.fields(kind):
            if not self._is_input:
                yield Field(field.name, hints[field.name])
            elif field.init:
                absent = REQUIRED if field.default_factory is dataclasses.MISSING else None
                default = absent if field.default is dataclasses.MISSING else field.default
                yield Field(field.name, hints[field.name], default)


def _default(value: Any) -> Schema:
    try:
        return {} if value is None or value is REQUIRED else {"default": json.loads(to_json(value))}
    except (TypeError, ValueError) as error:
        raise Unsupported(f"its default cannot go in the schema: {error}") from None


def _annotated(shape: Shape, notes: Iterable[Any]) -> Shape:
    schema = dict(shape.schema)
    for note in notes:
        if isinstance(note, str):
            schema["description"] = note
        elif isinstance(note, dict):
            schema |= note
    return Shape(schema, shape.load)


def _choice(choices: Iterable[Any]) -> Shape:
    meanings = {getattr(choice, "value", choice): choice for choice in choices}
    if not all(isinstance(value, (str, int, float, type(None))) for value in meanings):
        raise Unsupported("each choice must be a string, a number, a boolean or None")
    kinds = {type(value) for value in meanings}
    schema = _SIMPLE.get(kinds.pop(), Shape({})).schema if len(kinds) == 1 else {}
    return Shape(schema | {"enum": list(meanings)}, meanings.__getitem__)


def _either(members: list[Shape], definitions: dict[str, Schema]) -> Shape:
    schemas = [member.schema for member in members]
    distinct = [schema for at, schema in enumerate(schemas) if schema not in schemas[:at]]
    schema = {} if {} in distinct else {"anyOf": distinct} if distinct[1:] else distinct[0]
    if all(member.load is _same for member in members):
        return Shape(schema)

    def load(value: Any) -> Any:
        # A malformed date fits no member. One that would take any string then says what is wrong.
        for dates in (True, False):
            for member in members:
                if _union.fits(value, member.schema, definitions, dates):
                    return member.load(value)
        return members[-1].load(value)

    return Shape(schema, load)


def _tuple(places: list[Shape]) -> Shape:
    schema = {"type": "array", "prefixItems": [place.schema for place in places]}
    return Shape(
        schema | {"minItems": len(places), "maxItems": len(places)},
        lambda value: tuple(place.load(item) for place, item in zip(places, value, strict=True)),
    )


def _array(kind: type, item: Shape) -> Shape:
    schema = {"type": "array", "items": item.schema}
    if item.load is _same:
        return Shape(schema, _same if kind is list else kind)
    return Shape(schema, lambda value: kind(map(item.load, value)))


def _mapping(item: Shape) -> Shape:
    schema = {"type": "object", "additionalProperties": item.schema}
    if item.load is _same:
        return Shape(schema)
    return Shape(schema, lambda value: {key: item.load(each) for key, each in value.items()})
