"""The conformance skill."""

import logging
import os
import random
import time
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any, NoReturn, TypedDict

from skillcell import (
    Attachment,
    Denied,
    Failed,
    InvalidInput,
    NotFound,
    Outcome,
    TooLarge,
    Unavailable,
    progress,
    tool,
    wants,
)

wants(write=["**"])

FAILURES = {
    failure.kind: failure
    for failure in (InvalidInput, NotFound, Denied, Failed, TooLarge, Unavailable)
}


class Measure(TypedDict):
    bytes: int
    text: str


class Response(TypedDict):
    status: int
    body: str


@tool
def echo(value: Any) -> Any:
    """Gives its input back."""
    return value


@tool
def measure(text: str) -> Measure:
    """Measures a text in UTF-8."""
    return {"bytes": len(text.encode()), "text": text}


@tool(read_only=True)
def add(a: int, b: int = 1) -> int:
    """Adds two numbers.

    Args:
        a: The first.
    """
    return a + b


@tool
def outcome(kind: str) -> Outcome[int]:
    """Ends in the way that is asked for."""
    match kind:
        case "partial":
            return Outcome.partial(1, "half is missing", next=["echo"])
        case "bytes":
            return Outcome(1, attachments=[Attachment("image/png", bytes([0, 1, 2, 255]))])
        case "path":
            return Outcome(1, attachments=[Attachment("text/plain", "a.txt")])
        case "talk":
            logging.getLogger(__name__).warning("careful")
            progress(1, 2, "half")
            print("hello")
            return Outcome(1)
        case "crash":
            raise RuntimeError("boom")
    Path("lost.txt").write_text("lost")
    raise FAILURES[kind]("as asked")


@tool
def read(path: Path) -> str:
    """Reads a file."""
    return path.read_bytes().decode()


@tool
def write(path: Path, text: str) -> None:
    """Writes a file."""
    path.write_text(text)


@tool(name="list")
def list_folder(path: str) -> list[str]:
    """Lists a folder."""
    return sorted(os.listdir(path))


@tool
def spin() -> NoReturn:
    """Loops for ever."""
    while True:
        pass


@tool
def sleep() -> None:
    """Sleeps for an hour."""
    time.sleep(3600)


@tool
def hoard() -> NoReturn:
    """Takes memory for ever."""
    kept = []
    while True:
        kept.append(bytearray(1 << 20))


@tool
def repeat(count: int) -> str:
    """Gives so many letters."""
    return "x" * count


@tool(name="random")
def random_text() -> str:
    """Gives a random number, as text."""
    return str(random.random())


@tool
def env(name: str) -> str | None:
    """Gives an environment variable."""
    return os.environ.get(name)


@tool
def http(method: str, url: str, body: str | None = None) -> Response:
    """Sends a request."""
    data = None if body is None else body.encode()
    request = urllib.request.Request(url, data, {"x-probe": "1"}, method=method)
    try:
        response = urllib.request.urlopen(request)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return {"status": response.status, "body": response.read().decode()}
