"""Fetches the packages that a skill depends on. Only pure Python can run in the sandbox."""

import importlib.metadata
import shutil
import subprocess
import sys
from pathlib import Path

from _skillcell.build import ONE_PLATFORM, PIP_ENV, pip, stage, strip

# These publish only native wheels, whose Python works without the native part.
NATIVE_IS_OPTIONAL = {"markupsafe", "pyyaml"}
PURE = ["--implementation=py", "--abi=none", "--platform=any", "--python-version=3.14"]


def provide(named: list[str], requirements: Path, scratch: Path) -> Path:
    """The folder of packages. It is kept until what is asked for changes."""
    folder, stamp = scratch / "packages", scratch / "packages.txt"
    listed = requirements.read_text(encoding="utf-8") if requirements.exists() else ""
    wanted = "\n".join([*named, listed])
    if folder.exists() and stamp.exists() and stamp.read_text(encoding="utf-8") == wanted:
        return folder
    stamp.unlink(missing_ok=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if wanted.strip():
        options = [*ONE_PLATFORM, "--platform=manylinux_2_28_x86_64"]
        options += [f"--requirement={requirements}"] if listed else []
        advice = "Check the names and versions. Each package needs a wheel for Python 3.14."
        command = pip(folder, *options, "--", *named)
        stage("downloading the skill's dependencies", command, advice, PIP_ENV)
        _purify(folder)
        strip(folder)
    stamp.write_text(wanted, encoding="utf-8")
    return folder


def _purify(folder: Path) -> None:
    """Swaps each native wheel for the package's pure one."""
    native = []
    for package in list(importlib.metadata.distributions(path=[str(folder)])):
        name, version = package.metadata["Name"], package.version
        if "-none-any" in (package.read_text("WHEEL") or "") or name.lower() in NATIVE_IS_OPTIONAL:
            continue
        command = pip(folder, *PURE, "--no-deps", "--upgrade", f"{name}=={version}")
        if subprocess.run(command, env=PIP_ENV, capture_output=True, check=False).returncode:
            native.append(f"`{name}`")
    if native:
        sys.exit(
            f"native code cannot run in the sandbox, and there is no pure-Python wheel of "
            f"{', '.join(sorted(native))}. Remove it from the skill's dependencies, or remove the "
            "package that needs it."
        )
