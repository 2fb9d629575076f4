//! What is known of Python's modules, by name.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use serde::Deserialize;

/// The standard library of Python 3.14, less [`ABSENT`].
pub(super) const STANDARD: &str = "__future__ __main__ abc annotationlib argparse array ast \
    asyncio atexit base64 bdb binascii bisect builtins cProfile calendar cmath cmd code codecs \
    codeop collections colorsys compileall compression concurrent configparser contextlib \
    contextvars copy copyreg csv dataclasses datetime dbm decimal difflib dis doctest email \
    encodings enum errno faulthandler fcntl filecmp fileinput fnmatch fractions ftplib functools \
    gc getopt getpass gettext glob graphlib gzip hashlib heapq hmac html http imaplib importlib \
    inspect io ipaddress itertools json keyword linecache locale logging mailbox marshal math \
    mimetypes modulefinder multiprocessing netrc ntpath numbers opcode operator optparse os \
    pathlib pdb pickle pickletools pkgutil platform plistlib poplib posix posixpath pprint profile \
    pstats pwd py_compile pyclbr pydoc pyexpat queue quopri random re reprlib rlcompleter runpy \
    sched secrets select selectors shelve shlex shutil signal site smtplib socket socketserver \
    sqlite3 ssl stat statistics string stringprep struct subprocess symtable sys sysconfig \
    tabnanny tarfile tempfile textwrap threading time timeit token tokenize tomllib trace \
    traceback tracemalloc types typing unicodedata unittest urllib uuid venv warnings wave weakref \
    webbrowser wsgiref xml xmlrpc zipapp zipfile zipimport zlib zoneinfo";

/// The parts of the standard library that WASI cannot have.
pub(super) const ABSENT: &str = "bz2 ctypes curses grp lzma mmap msvcrt pty readline \
    resource syslog termios tkinter tty turtle winreg";

pub(super) const NETWORK: &str = "aiohttp http httpx requests urllib urllib3";

#[derive(Deserialize)]
struct Known {
    native: HashSet<String>,
    packages: HashMap<String, String>,
}

static KNOWN: LazyLock<Known> =
    LazyLock::new(|| toml::from_str(include_str!("modules.toml")).expect("it is valid"));

/// The package that provides `module`, as far as can be told.
pub(super) fn package_of(module: &str) -> &str {
    KNOWN.packages.get(module).map_or(module, String::as_str)
}

pub(super) fn is_native(module: &str) -> bool {
    KNOWN.native.contains(module)
}

pub(super) fn is_in(list: &str, module: &str) -> bool {
    list.split(' ').any(|own| own == module)
}
