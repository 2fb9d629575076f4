//! What is known of Python's modules, by name.

/// The standard library of Python 3.14, less [`ABSENT`].
pub(super) const STANDARD: &str = "__future__ __main__ abc annotationlib argparse array ast asyncio \
    atexit base64 bdb binascii bisect builtins cProfile calendar cmath cmd code codecs codeop \
    collections colorsys compileall compression concurrent configparser contextlib contextvars copy \
    copyreg csv dataclasses datetime dbm decimal difflib dis doctest email encodings enum errno \
    faulthandler filecmp fileinput fnmatch fractions ftplib functools gc getopt getpass gettext glob \
    graphlib gzip hashlib heapq hmac html http imaplib importlib inspect io ipaddress itertools json \
    keyword linecache locale logging mailbox marshal math mimetypes modulefinder multiprocessing \
    netrc ntpath numbers opcode operator optparse os pathlib pdb pickle pickletools pkgutil platform \
    plistlib poplib posix posixpath pprint profile pstats py_compile pyclbr pydoc pyexpat queue \
    quopri random re reprlib rlcompleter runpy sched secrets select selectors shelve shlex shutil \
    signal site smtplib socket socketserver sqlite3 ssl stat statistics string stringprep struct \
    subprocess symtable sys sysconfig tabnanny tarfile tempfile textwrap threading time timeit token \
    tokenize tomllib trace traceback tracemalloc types typing unicodedata unittest urllib uuid venv \
    warnings wave weakref webbrowser wsgiref xml xmlrpc zipapp zipfile zipimport zlib zoneinfo";

/// The parts of the standard library that WASI cannot have.
pub(super) const ABSENT: &str = "bz2 ctypes curses fcntl grp lzma mmap msvcrt pty pwd readline \
    resource syslog termios tkinter tty turtle winreg";

/// Common modules whose packages are native, or cannot do without one that is.
pub(super) const NATIVE: &str = "PIL aiohttp anthropic cairosvg cryptography cv2 docx duckdb fitz \
    grpc imageio lxml matplotlib mcp numpy openai orjson pandas pdf2image pdfplumber playwright \
    polars pptx psutil psycopg2 pyarrow pydantic pymupdf pypdfium2 pytesseract reportlab scipy \
    seaborn shapely skimage sklearn tensorflow tiktoken torch transformers";

pub(super) const NETWORK: &str = "aiohttp http httpx requests urllib urllib3";

/// The package that provides `module`, as far as can be told.
pub(super) fn package_of(module: &str) -> &str {
    match module {
        "attr" => "attrs",
        "bs4" => "beautifulsoup4",
        "dateutil" => "python-dateutil",
        "dotenv" => "python-dotenv",
        "frontmatter" => "python-frontmatter",
        "jwt" => "pyjwt",
        "slugify" => "python-slugify",
        same => same,
    }
}

pub(super) fn is_in(list: &str, module: &str) -> bool {
    list.split(' ').any(|own| own == module)
}
