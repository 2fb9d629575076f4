"""Builds a skill: `build_skill.py FOLDER NAME BUILDER SCRATCH OUT.wasm`.

`skillcell build` runs it. BUILDER is where the packages of _skillcell/builder.txt are installed.
"""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import dependencies
from _skillcell.build import componentize

if sys.version_info >= (3, 11):
    import tomllib
else:
    from pip._vendor import tomli as tomllib

HERE = Path(__file__).resolve().parent
WORLD = [f"--wit-path={HERE / path}" for path in ("wit/skill.wit", "world.wit")]
WORLD += ["--world=skillcell:python-sdk/component"]
# What the last build compiled.
BYTECODE = "bytecode"
LEFT_OUT = (".*", "__pycache__", "node_modules", "tests", "test_*.py", "*_test.py", "conftest.py")
# componentize-py would link or obey these.
LEFT_OUT_FILES = ("*.wasm", "*.so", "componentize-py.toml")


def read_project(folder: Path) -> dict[str, Any]:
    try:
        text = (folder / "pyproject.toml").read_text(encoding="utf-8")
        return dict(tomllib.loads(text).get("project", {}))
    except FileNotFoundError:
        return {}
    except ValueError as error:
        sys.exit(f"pyproject.toml: {error}")


def own_files(folder: Path) -> Iterator[Path]:
    """The skill's files, less its tests and any virtual environment."""
    for path in folder.iterdir():
        if any(fnmatch(path.name, pattern) for pattern in (*LEFT_OUT, *LEFT_OUT_FILES)):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "pyvenv.cfg").exists():
            yield from own_files(path)


def assemble(folder: Path, name: str, scratch: Path, app: Path) -> None:
    project = read_project(folder)
    named = project.get("dependencies", [])
    packages = dependencies.provide(named, folder / "requirements.txt", scratch)
    shutil.copytree(packages, app / "site-packages")
    for source in (HERE / "src" / "skillcell", HERE / "_component"):
        shutil.copytree(source, app / source.name, ignore=shutil.ignore_patterns("__pycache__"))
    # Sources are embedded. The other files can be read during the build, and then in /skill.
    for path in own_files(folder):
        copy = app / ("sources" if path.suffix == ".py" else "files") / path.relative_to(folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    about = {key: project[key] for key in ("version", "description") if key in project}
    (app / "project.json").write_text(json.dumps({"name": name, **about}, default=str))


def build(folder: Path, name: str, builder: Path, scratch: Path, output: Path) -> None:
    if not (folder / "skill.py").is_file():
        sys.exit("there is no skill.py; it holds the tools, or imports the modules that do")
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=scratch) as temporary:
        work = Path(temporary)
        # `python -m pip` and `python -c` import from the working directory, which may be anyone's.
        os.chdir(work)
        assemble(folder, name, scratch, work / "app")
        command, env = componentize(builder, work, "_component.entry", WORLD)
        with contextlib.suppress(FileNotFoundError):
            shutil.copyfile(scratch / BYTECODE, work / "app" / BYTECODE)
        done = subprocess.run(command, env=env, capture_output=True, check=False)
        with contextlib.suppress(FileNotFoundError):
            os.replace(work / "app" / f"{BYTECODE}.new", scratch / BYTECODE)
        if done.returncode:
            mistake = work / "app" / "mistake.txt"
            said = mistake.read_bytes() if mistake.exists() else done.stdout + done.stderr
            sys.exit(said.decode(errors="replace"))
        shutil.move(work / "python.wasm", output)


if __name__ == "__main__":
    folder, name, *paths = sys.argv[1:]
    build(Path(folder).resolve(), name, *(Path(path).resolve() for path in paths))
