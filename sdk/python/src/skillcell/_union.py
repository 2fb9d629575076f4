"""Which member of a union a value is."""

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


def fits(value: Any, schema: dict[str, Any]) -> bool:
    """Whether `value` has the form of `schema`. The host has done the validating."""
    if "anyOf" in schema:
        return any(fits(value, member) for member in schema["anyOf"])
    # Only records refer to themselves.
    kind = "object" if "$ref" in schema else schema.get("type")
    if kind and type(value) not in _TYPES[kind] or kind == "integer" and value % 1:
        return False
    if "enum" in schema:
        return value in schema["enum"]
    if kind == "array":
        if "prefixItems" in schema:
            places = schema["prefixItems"]
            return len(value) == len(places) and all(map(fits, value, places))
        return all(fits(item, schema.get("items", {})) for item in value)
    if kind == "object":
        fields, other = schema.get("properties", {}), schema.get("additionalProperties", {})
        return all(name in value for name in schema.get("required", ())) and all(
            (field := fields.get(name, other)) is not False and fits(item, field)
            for name, item in value.items()
        )
    return True
