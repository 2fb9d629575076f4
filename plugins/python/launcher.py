"""The component's entry: prepares the snapshot at import, and runs one command in `Run`."""

import argparse
import atexit
import contextlib
import gc
import io
import json
import os
import sys

from wit_world.imports.exit import exit_with_code

from . import (
    files,
    hints,
    imports,
    library,
    network,
    paths,
    pools,
    programs,
    script,
    system,
    threads,
)


class Run:
    def run(self) -> None:
        system.start()
        code = script.status(_enter) or script.run(sys.argv[1:])
        threads.finish()
        atexit._run_exitfuncs()
        code = script.status(_finish) or code
        hints.show(failed=code != 0)
        for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
            with contextlib.suppress(AttributeError, ValueError, OSError):
                stream.flush()  # type: ignore[union-attr]
        if code:
            exit_with_code(code)


def _enter() -> None:
    cwd = os.environ.get("SKILLCELL_CWD") or "."
    cwd = paths.in_skill(f"{cwd}/.") or paths.in_workspace(cwd)
    output = os.environ.get("SKILLCELL_STDOUT_FILE")
    try:
        os.chdir(os.path.normpath(os.path.join(paths.WORKSPACE, cwd)))
        os.environ["PWD"] = os.getcwd()
        if output:
            file = open(paths.in_workspace(output), "w", encoding="utf-8")
            vars(sys).update(stdout=file, __stdout__=file)
            files.DEVICES["/dev/stdout"] = file.fileno()
    except OSError as error:
        sys.exit(f"python: cannot use {error.filename!r}: {error.strerror}")


def _finish() -> None:
    """Finalizes what the script left, so that an archive or file that it never closed is whole."""
    files.flush()
    for name in [name for name in sys.modules if name not in _LOADED]:
        if files.holds_module(sys.modules[name]):
            del sys.modules[name]
    sys.modules.pop("__main__", None)
    gc.collect()
    files.flush()


def _stream(number: int, mode: str, name: str, errors: str) -> io.TextIOWrapper:
    raw = io.FileIO(number, mode, closefd=False)
    raw.name = f"<{name}>"
    buffer = io.BufferedReader(raw) if mode == "r" else io.BufferedWriter(raw)
    # Each line goes out as it ends, so a trap or a limit loses none.
    stream = io.TextIOWrapper(buffer, "utf-8", errors, "\n", line_buffering=mode == "w")
    vars(stream)["mode"] = mode
    vars(sys).update({name: stream, f"__{name}__": stream})
    return stream


def _rehearse() -> None:
    """Fills the caches of patterns and the like, which every call would otherwise fill."""
    parser = argparse.ArgumentParser("rehearsal", description="Words.")
    parser.add_argument("file", help="a file")
    parser.add_argument("more", nargs="*")
    parser.add_argument("-n", "--number", type=int, default=1)
    parser.add_argument("--flag", action="store_true")
    parser.format_help()
    json.loads(json.dumps(vars(parser.parse_args(["a", "-n", "2", "--flag"])), indent=2))


def _prepare() -> None:
    library.install()
    for part in (system, files, hints, threads, programs, network, pools):
        part.install()
    imports.preload()
    _rehearse()
    _stream(0, "r", "stdin", "surrogateescape")
    _stream(1, "w", "stdout", "surrogateescape")
    _stream(2, "w", "stderr", "backslashreplace")
    # A collection that visited the snapshot's objects would copy every page that holds one.
    gc.collect()
    gc.freeze()
    # Most scripts make few cycles, and looking for them often takes much of a heavy job's time.
    gc.set_threshold(50_000)


_prepare()
_LOADED = set(sys.modules)
