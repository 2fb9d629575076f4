"""Subprocesses. A Python one runs in this interpreter, and any other program is not found."""

import contextlib
import errno
import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from typing import Any, Self

from . import files, hints, library, paths, script

_PYTHON = re.compile(r"python[\d.]*")
_SHELL_SYNTAX = re.compile(r"[|&;<>$`*?(\n]")


def _words(args: Any, shell: bool = False) -> list[str]:
    if isinstance(args, (str, bytes, os.PathLike)):
        args = [args]
    words = [os.fsdecode(word) for word in args]
    return _shell_words(words[0]) if shell else words


def _which_words(program: str) -> list[str]:
    """The program `which`, so that a script hears of the one that it wants."""
    found = _which(program)
    return ["python", "-c", f"print({found!r})" if found else "raise SystemExit(1)"]


def _shell_words(line: str) -> list[str]:
    """A plain Python command runs. Any other line fails as a shell's missing command does."""
    first = (line.split() or ["sh"])[0]
    if _is_python(first) and not _SHELL_SYNTAX.search(line):
        return shlex.split(line)
    error = missing("sh" if _is_python(first) else first)
    complaint = f"sh: {error.filename}: {error.strerror}"
    return ["python", "-c", f"import sys; print({complaint!r}, file=sys.stderr); sys.exit(127)"]


def missing(args: Any, *, started: bool = True) -> FileNotFoundError:
    program = _words(args)[0]
    # A script that carries on without the program's answer may report something false.
    always = started and not hints.caller().startswith(library.STANDARD)
    text = f"the program `{program}` cannot run: the sandbox has no programs but Python"
    hints.note(text, always=always)
    why = "No such file or directory (the sandbox has no programs but Python)"
    return FileNotFoundError(errno.ENOENT, why, program)


def _is_python(program: str) -> bool:
    return bool(_PYTHON.fullmatch(os.path.basename(program)))


def _own_modules() -> dict[str, Any]:
    """Takes the script's modules out of `sys.modules`."""
    found = [n for n, m in sys.modules.items() if n == "__main__" or files.holds_module(m)]
    return {name: sys.modules.pop(name) for name in found}


@contextlib.contextmanager
def _process(streams: dict[str, Any], cwd: Any, env: Any) -> Iterator[None]:
    """Keeps apart what a process of its own would: modules, streams, folder and environment."""
    saved = {name: getattr(sys, name) for name in ("argv", "orig_argv", "path", *streams)}
    environment = dict(os.environ)
    with contextlib.chdir(cwd or "."):
        modules = _own_modules()
        try:
            vars(sys).update(streams)
            if env is not None:
                ours = ("PYTHONSAFEPATH", "SKILLCELL_")
                env = {**env, **{k: v for k, v in environment.items() if k.startswith(ours)}}
                os.environ.clear()
                os.environ.update(env)
            yield
        finally:
            files.flush()
            _own_modules()
            sys.modules.update(modules)
            vars(sys).update(saved)
            os.environ.clear()
            os.environ.update(environment)


class _Pipe(io.BytesIO):
    """Its contents outlast both ends."""

    def close(self) -> None:
        pass


class Popen:
    """The child runs to its end when its output or its exit code is first needed."""

    pid = 2
    __class_getitem__: Any = classmethod(lambda cls, _: cls)

    def __init__(self, args: Any, bufsize: int = -1, **options: Any) -> None:
        self.args = args
        self.returncode: int | None = None
        self._options = options
        self._words = _words(args, options.get("shell", False))
        if self._words[0] == "which" and len(self._words) == 2:
            self._words = _which_words(self._words[1])
        if self._words[0].endswith(".py"):
            self._words.insert(0, sys.executable)
        if not _is_python(self._words[0]):
            raise missing(self._words)
        if self._words[1:3] == ["-m", "pip"]:
            hints.note("pip cannot run here. `skillcell add SOURCE --with PACKAGE` installs one")
            raise missing("pip")
        names = ("stdin", "stdout", "stderr")
        self._pipes = {name: _Pipe() for name in names if options.get(name) == subprocess.PIPE}
        self.stdin, self.stdout, self.stderr = map(self._our_end, names)
        if not self.stdin:
            self.wait()

    def _our_end(self, name: str) -> Any:
        pipe, option = self._pipes.get(name), self._options.get
        if pipe and any(map(option, ("text", "universal_newlines", "encoding", "errors"))):
            return io.TextIOWrapper(pipe, option("encoding"), option("errors"), write_through=True)
        return pipe

    def _their_end(self, name: str) -> Any:
        given = self._options.get(name)
        if given is None:
            return getattr(sys, f"__{name}__")
        if given in (subprocess.PIPE, subprocess.DEVNULL):
            return io.TextIOWrapper(self._pipes.get(name, _Pipe()), "utf-8", write_through=True)
        number = given if isinstance(given, int) else given.fileno()
        return open(number, "r" if name == "stdin" else "w", encoding="utf-8", closefd=False)

    def wait(self, timeout: float | None = None) -> int:
        if self.returncode is None:
            streams = {name: self._their_end(name) for name in ("stdin", "stdout")}
            merged = self._options.get("stderr") == subprocess.STDOUT
            streams["stderr"] = streams["stdout"] if merged else self._their_end("stderr")
            if self.stdin:
                self._pipes["stdin"].seek(0)
            with _process(streams, self._options.get("cwd"), self._options.get("env")):
                self.returncode = script.run(self._words[1:], _locate)
            for pipe in self._pipes.values():
                pipe.seek(0)
        return self.returncode

    poll = wait

    def communicate(self, input: Any = None, timeout: float | None = None) -> tuple[Any, Any]:
        if input:
            self.stdin.write(input)
        self.wait()
        return self.stdout and self.stdout.read(), self.stderr and self.stderr.read()

    def kill(self, *_: object) -> None:
        if self.returncode is None:
            self.returncode = -9

    terminate = send_signal = kill

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.wait()


def _locate(name: str) -> str:
    """With secrets, no file of the workspace may take the place of one of the skill's."""
    here = os.path.abspath(name)
    may = not os.environ.get("PYTHONSAFEPATH") or here.startswith(f"{paths.SKILL}/")
    return here if may and os.path.exists(here) else paths.script(name)


def _system(command: str) -> int:
    return Popen(command, shell=True).wait() << 8


def _which(cmd: Any, *args: Any, **options: Any) -> str | None:
    if _is_python(os.fsdecode(cmd)):
        return sys.executable
    # Libraries look for programs that they can do without.
    if not hints.caller().startswith(library.STANDARD):
        missing(cmd, started=False)
    return None


def _exec(path: Any, args: Any, env: Any = None) -> None:
    sys.exit(Popen([path, *args[1:]], env=env).wait())


def install() -> None:
    vars(subprocess)["Popen"] = Popen
    vars(shutil)["which"] = _which
    vars(os).update(dict.fromkeys(("execv", "execve", "execvp", "execvpe"), _exec), system=_system)
