"""Descriptions from docstrings, in Google's style or reST's."""

import inspect
import re

_PARAMETERS = {"Args:", "Arguments:", "Parameters:", "Keyword Args:", "Attributes:"}
_GOOGLE = re.compile(r"(\w+)\s*(?:\(.*?\))?\s*:(.*)", re.DOTALL)
_REST = re.compile(r":(?:param|arg|ivar)\s+(?:[^:]*\s)?(\w+):(.*)", re.DOTALL)
_REST_RETURNS = re.compile(r":returns?:(.*)", re.DOTALL)
_REST_OTHER = re.compile(r":(type|vartype|rtype|raises?)\b")
_ITEM = re.compile(r"[-*|] |\d+\. ")


def parse(docstring: str | None) -> tuple[str, dict[str, str]]:
    """The description, and that of each parameter or field."""
    prose = []
    fields: dict[str, str] = {}
    for block in _blocks(inspect.cleandoc(docstring or "")):
        heading, _, body = block.partition("\n")
        if heading.rstrip() in _PARAMETERS:
            entries = map(_GOOGLE.match, _blocks(inspect.cleandoc(f"\n{body}")))
            fields |= {entry[1]: _unwrap(entry[2]) for entry in entries if entry}
        elif entry := _REST.match(block):
            fields[entry[1]] = _unwrap(entry[2])
        elif entry := _REST_RETURNS.match(block):
            prose.append(f"\nReturns:{entry[1]}")
        elif not _REST_OTHER.match(block):
            prose.append(block)
    return _unwrap("\n".join(prose)), fields


def _blocks(text: str) -> list[str]:
    """Each line that is not indented, with the indented and blank ones after it."""
    return re.split(r"\n(?=\S)", text)


def _unwrap(text: str) -> str:
    """Joins hard-wrapped lines. Paragraphs, lists, tables and code keep theirs."""
    parts: list[str] = []
    in_code = in_paragraph = False
    for line in text.splitlines():
        words = line.strip()
        if not (words or in_code or (parts and parts[-1])):
            continue
        is_fence = words.startswith("```")
        is_prose = bool(words) and not in_code and not is_fence
        parts.append(" " if in_paragraph and is_prose and not _ITEM.match(words) else "\n")
        parts.append(line if in_code and not is_fence else words)
        in_code, in_paragraph = in_code != is_fence, is_prose
    return "".join(parts).strip()
