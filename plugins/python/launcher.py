"""The component's entry: prepares the snapshot at import, and runs one command in `Run`."""

import argparse
import atexit
import contextlib
import gc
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
        system.log_in()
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
    imports.preload(imports.PRELOADED)
    _rehearse()
    system.open_streams()
    system.freeze()


_prepare()
_LOADED = set(sys.modules)
