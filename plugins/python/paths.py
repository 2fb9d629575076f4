"""The names that people and models give to files, as paths in the sandbox."""

import os
import re

SKILL = "/skill"
WORKSPACE = "/workspace"
# `$SKILL_ROOT`, `${CLAUDE_SKILL_DIR}`, `{baseDir}` or `<skill-path>`, which no shell has expanded.
_VARIABLE = re.compile(
    r"(\$\{?\w*(SKILL|PLUGIN)\w*\}?|\{+(base|skill)[\w-]*\}+|<[^>]*skill[^>]*>)/", re.IGNORECASE
)


def in_skill(name: str) -> str | None:
    """Where `name` leads, if it goes through the skill's folder by any of its names."""
    if variable := _VARIABLE.match(name):
        return f"{SKILL}/{name[variable.end() :]}"
    folder = os.environ.get("SKILLCELL_SKILL_PATH")
    if not folder:
        return None
    for root in ("", ".", WORKSPACE, os.environ.get("SKILLCELL_WORKSPACE_PATH", "")):
        prefix = os.path.join(root, folder, "")
        if name.startswith(prefix) and name != prefix:
            return f"{SKILL}/{name.removeprefix(prefix)}"
    return None


def in_workspace(name: str) -> str:
    """Maps the workspace's real path, and leaves any other name as it is."""
    real = os.environ.get("SKILLCELL_WORKSPACE_PATH", "").rstrip("/")
    if real and f"{name}/".startswith(f"{real}/"):
        return WORKSPACE + name.removeprefix(real)
    return name


def argument(text: str) -> str:
    """An argument, or the value of `--option=value`, with its path mapped if it is one."""
    option, equals, value = text.partition("=") if text.startswith("--") else ("", "", text)
    if "/" not in value or "\0" in value:
        return text
    # Instructions name the skill's files as `assets/x` beside the user's as `data.csv`.
    own = os.path.join(SKILL, value)
    # Any other folder may be the user's, of which the skill has a sample.
    folders = ("assets", "references", "scripts", "templates")
    is_own = os.path.normpath(own).startswith(tuple(f"{SKILL}/{folder}/" for folder in folders))
    if is_own and os.path.isfile(own) and not os.path.exists(value):
        return option + equals + os.path.normpath(own)
    return option + equals + (in_skill(value) or in_workspace(value))


def scripts() -> list[str]:
    found = []
    for folder, folders, files in os.walk(SKILL):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [f"{folder}/{name}" for name in files if name.endswith(".py")]
    return sorted(found)


def script(name: str) -> str:
    """The file that `name` means. The skill's own come first, wherever it says that they are."""
    _, through, rest = f"/{name}".rpartition(f"/{os.environ.get('SKILLCELL_SKILL')}/")
    guesses = [in_skill(name), os.path.join(SKILL, name), through and f"{SKILL}/{rest}"]
    for guess in (os.path.normpath(guess) for guess in guesses if guess):
        if guess.startswith(f"{SKILL}/") and os.path.exists(guess):
            return guess
    if not name.startswith(("/", "./")):
        ending = f"/{os.path.normpath(name)}"
        alike = [path for path in scripts() if path.endswith(ending)]
        if len(alike) == 1:
            return alike[0]
    return os.path.abspath(in_workspace(name))
