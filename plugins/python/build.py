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
COMPONENTIZE = "import componentize_py; componentize_py.script()"


def stage(doing: str, command: list[str], advice: str, env: dict[str, str] | None = None) -> None:
    print(doing, file=sys.stderr, flush=True)
    done = subprocess.run(
        command, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False
    )
    if done.returncode:
        said = (done.stdout + done.stderr).decode(errors="replace").strip()
        sys.exit(f"{said}\n{doing} failed. {advice}")


def install(what: str, pins: str, folder: Path, *options: str) -> None:
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    pip += ["--require-hashes", "--only-binary=:all:", "--no-deps", "--no-compile", "--no-user"]
    pip += [f"--target={folder}", f"--requirement={HERE / pins}", *options]
    advice = "Check that pip can reach PyPI, or set PIP_INDEX_URL to a mirror."
    stage(f"downloading {what}", pip, advice, {**os.environ, "PIP_REQUIRE_VIRTUALENV": "0"})


def build(output: Path, work: Path) -> None:
    builder, app = work / "builder", work / "app"
    install("componentize-py", "builder.txt", builder)
    packages = app / "site-packages"
    install("Python packages", "packages.txt", packages, *ONE_PLATFORM)
    # The scripts name this machine's Python, and the records hold their hashes.
    shutil.rmtree(packages / "bin", ignore_errors=True)
    for unwanted in [*packages.rglob("*.so"), *packages.glob("*.dist-info/RECORD")]:
        unwanted.unlink()
    # In a package, the launcher's modules cannot clash with a skill's.
    shutil.copytree(HERE, app / "_skillcell", ignore=shutil.ignore_patterns("build.py", ".*"))

    command = [sys.executable, "-S", "-c", COMPONENTIZE]
    command += ["--wit-path", str(HERE / "world.wit"), "--world=interpreter"]
    command += ["componentize", "--python-path", str(app), "_skillcell.launcher"]
    command += ["--output", str(work / "python.wasm")]
    # componentize-py adds the packages of whatever environment it finds, so give it an empty one.
    (work / "env" / "site-packages").mkdir(parents=True)
    env = {**os.environ, "PYTHONPATH": str(builder), "VIRTUAL_ENV": str(work / "env")}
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
