"""Builds the interpreter: `python3 build.py OUT.wasm`. It needs Python 3.10 or later, with pip."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ONE_PLATFORM = ["--platform=manylinux2014_x86_64", "--python-version=3.14"]
PIP_ENV = {**os.environ, "PIP_REQUIRE_VIRTUALENV": "0"}
COMPONENTIZE = "import componentize_py; componentize_py.script()"


def stage(doing: str, command: list[str], advice: str, env: dict[str, str] | None = None) -> None:
    print(doing, file=sys.stderr, flush=True)
    done = subprocess.run(
        command, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode:
        said = (done.stdout + done.stderr).decode(errors="replace").strip()
        sys.exit(f"{said}\n{doing} failed. {advice}")


def pip(folder: Path, *options: str) -> list[str]:
    """The command that unpacks wheels in `folder`."""
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    command += ["--only-binary=:all:", "--no-compile", "--no-user", f"--target={folder}"]
    return [*command, *options]


def install(what: str, pins: str, folder: Path, *options: str) -> None:
    command = pip(folder, "--require-hashes", "--no-deps", f"--requirement={HERE / pins}", *options)
    advice = "Check that pip can reach PyPI, or set PIP_INDEX_URL to a mirror."
    stage(f"downloading {what}", command, advice, PIP_ENV)


def strip(packages: Path) -> None:
    """Removes native code, and what names this machine: scripts, origins, and their hashes."""
    shutil.rmtree(packages / "bin", ignore_errors=True)
    for pattern in ("**/*.so", "*.dist-info/RECORD", "*.dist-info/direct_url.json"):
        for unwanted in list(packages.glob(pattern)):
            unwanted.unlink()


def componentize(
    builder: Path, work: Path, entry: str, world: list[str]
) -> tuple[list[str], dict[str, str]]:
    """Adds these modules to `work/app`. Gives the command that makes `work/python.wasm` of it."""
    # In a package, they cannot clash with a skill's.
    ignore = shutil.ignore_patterns("build.py", ".*", "__pycache__")
    shutil.copytree(HERE, work / "app" / "_skillcell", ignore=ignore)
    command = [sys.executable, "-S", "-c", COMPONENTIZE, f"--wit-path={HERE / 'world.wit'}"]
    command += [*world, "componentize", f"--python-path={work / 'app'}", entry]
    command += [f"--output={work / 'python.wasm'}"]
    # componentize-py adds the packages of whatever environment it finds, so give it an empty one.
    (work / "env" / "site-packages").mkdir(parents=True)
    return command, {**os.environ, "PYTHONPATH": str(builder), "VIRTUAL_ENV": str(work / "env")}


def build(output: Path, work: Path) -> None:
    builder, packages = work / "builder", work / "app" / "site-packages"
    install("componentize-py", "builder.txt", builder)
    install("Python packages", "packages.txt", packages, *ONE_PLATFORM)
    strip(packages)
    command, env = componentize(builder, work, "_skillcell.launcher", ["--world=interpreter"])
    stage("building the interpreter", command, "It needs about 1 GiB of memory.", env)
    shutil.move(work / "python.wasm", output)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit("usage: build.py OUT.wasm")
    if importlib.util.find_spec("pip") is None:
        sys.exit(f"{sys.executable} has no pip. Install it (on Debian: apt install python3-pip).")
    output = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory(prefix="skillcell-python-") as work:
        start = os.getcwd()
        # `python -m pip` and `python -c` import from the working directory, which may be anyone's.
        os.chdir(work)
        try:
            build(output, Path(work))
        finally:
            os.chdir(start)


if __name__ == "__main__":
    main()
