"""Which member of a union a value is."""

import datetime
from collections.abc import Callable
from typing import Any

_TYPES: dict[str, tuple[type, ...]] = {
    "null": (type(None),),
    "boolean": (bool,),
    "integer": (int, float),
    "number": (int, float),
    "string": (str,),
    "array": (list,),
    "object": (dict,),
}
_FORMATS: dict[str, Callable[[str], object]] = {
    "date": datetime.date.fromisoformat,
    "date-time": datetime.datetime.fromisoformat,
}


def fits(value: Any, schema: dict[str, Any], definitions: dict[str, Any], dates: bool) -> bool:
    """Whether `value` has the form of `schema`. The host has validated all but `dates`."""
    if "anyOf" in schema:
        return any(fits(value, member, definitions, dates) for member in schema["anyOf"])
    if "$ref" in schema:
        # Only records refer to themselves. One level tells them apart, and keeps the time linear.
        name = schema["$ref"].rpartition("/")[2]
        return fits(value, definitions.get(name, {"type": "object"}), {}, dates)
    kind = schema.get("type")
    if kind and type(value) not in _TYPES[kind] or kind == "integer" and value % 1:
        return False
    if "enum" in schema:
        return value in schema["enum"]
    if dates and kind == "string" and schema.get("format") in _FORMATS:
        try:
            _FORMATS[schema["format"]](value)
        except ValueError:
            return False
    if kind == "array":
        places = schema.get("prefixItems") or [schema.get("items", {})] * len(value)
        return len(value) == len(places) and all(
            fits(item, place, definitions, dates) for item, place in zip(value, places, strict=True)
        )
    if kind == "object":
        fields, other = schema.get("properties", {}), schema.get("additionalProperties", {})
        return all(name in value for name in schema.get("required", ())) and all(
            (field := fields.get(name, other)) is not False
            and fits(item, field, definitions, dates)
            for name, item in value.items()
        )
    return True
