"""Does what would go wrong in a bare snapshot of CPython."""

import asyncio
import dataclasses
import enum
import importlib
import logging
import random
import sys
import tempfile
import threading
import traceback
from pathlib import Path
from typing import Any

import certifi
import jinja2
import requests
import yaml

from skillcell import tool, wants

wants(write=["**"], net=["api.example.com"])
logging.basicConfig(level=logging.INFO)
print("printed during the build")

[GREETING] = Path(__file__).parent.glob("**/greet*.txt")
TEMPLATE = jinja2.Template(GREETING.read_text())
UNSEEDED, SEEDED = random.Random(), random.Random(1)
SEEDED.random()
AS_BUILT = random.Random(0)
AS_BUILT.setstate(UNSEEDED.getstate())
LEFT_OPEN = []


class Colour(enum.Enum):
    RED = "red"


@dataclasses.dataclass
class Tree:
    colour: Colour
    children: list[Tree] = dataclasses.field(default_factory=list)


type Forest = list[Tree]


@tool
def imports(names: list[str]) -> list[str]:
    """Gives those of the modules that cannot be imported."""
    missing = []
    for name in names:
        try:
            importlib.import_module(name)
        except ImportError:
            missing.append(name)
    return missing


@tool
def packages(document: str) -> str:
    assert "CERTIFICATE" in Path(certifi.__file__).with_name("cacert.pem").read_text()
    return TEMPLATE.render(yaml.safe_load(document))


@tool
def get(url: str) -> str:
    return requests.get(url, timeout=5).text


@tool
def beside() -> str:
    return GREETING.read_text()


@tool
def divide(a: int, b: int) -> float:
    from words import late

    return late.divide(a, b)


@tool
def source_in_traceback() -> bool:
    try:
        raise ValueError
    except ValueError:
        return "    raise ValueError\n" in traceback.format_exc()


@tool
def fresh() -> dict[str, bool | float]:
    return {"unseeded_is_fresh": UNSEEDED.random() != AS_BUILT.random(), "seeded": SEEDED.random()}


@tool
def grow(forest: Forest) -> Forest:
    assert forest[0].children[0].colour is Colour.RED
    return forest


@tool
async def wait() -> int:
    await asyncio.sleep(0.001)
    return await asyncio.to_thread(int, "1")


@tool
def careless() -> None:
    """Leaves a file open, a thread to run and a line unfinished."""
    LEFT_OPEN.append(file := open("open.txt", "w"))
    threading.Thread(target=file.write, args=["kept"]).start()
    with tempfile.TemporaryFile() as scratch:
        scratch.write(b"x")
    print("no newline", end="")
    logging.getLogger(__name__).info("noted")


@tool
def unfit(how: str) -> Any:
    if how == "exit":
        sys.exit(3)
    return {"bytes": b"", "surrogate": "\ud800"}[how]
