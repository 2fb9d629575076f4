"""Gives HTTP clients a stand-in for a socket, so that all they do above it stays their own."""

import contextlib
import errno
import io
import socket
from http import HTTPStatus
from typing import Any, NoReturn

from . import exchange, hints, system, tls
from .imports import mends


class Line:
    """Collects a request, and makes it when the response is asked for."""

    def __init__(self, host: str, port: int, secure: bool, timeout: object) -> None:
        host = f"[{host}]" if ":" in host else host.encode("idna").decode()
        self._authority = host if port == (443 if secure else 80) else f"{host}:{port}"
        self._secure = secure
        self._sent = io.BytesIO()
        self.settimeout(timeout)

    def settimeout(self, timeout: object) -> None:
        given = isinstance(timeout, (int, float)) or timeout is None
        self._timeout: Any = timeout if given else socket.getdefaulttimeout()

    def sendall(self, data: bytes) -> None:
        self._sent.write(memoryview(data))

    def makefile(self, mode: str = "rb") -> io.BufferedReader:
        status, headers, body = exchange.send(self._take_request(), self._timeout)
        phrase = HTTPStatus(status).phrase if status in HTTPStatus else ""
        headers = [(name, value) for name, value in headers if name != "transfer-encoding"]
        if all(name != "content-length" for name, _ in headers):
            headers.append(("content-length", b"%d" % len(body)))
        lines = [f"HTTP/1.1 {status} {phrase}".encode()]
        lines += [name.title().encode() + b": " + value for name, value in headers]
        return io.BufferedReader(io.BytesIO(b"\r\n".join([*lines, b"", body])))

    def close(self) -> None:
        """Makes a request whose response nobody has asked for."""
        if self._sent.tell():
            with contextlib.suppress(OSError, ValueError):
                self.makefile()

    def _take_request(self) -> exchange.Request:
        sent, self._sent = self._sent, io.BytesIO()
        sent.seek(0)
        method, target, _ = sent.readline().decode("latin-1").split(" ")
        headers = []
        while line := sent.readline().rstrip(b"\r\n"):
            name, _, value = line.partition(b":")
            headers.append((name.decode().lower(), value.strip()))
        body = _unchunk(sent) if ("transfer-encoding", b"chunked") in headers else sent.read()
        return exchange.Request(method, self._secure, self._authority, target, headers, body)


def _unchunk(sent: io.BytesIO) -> bytes:
    chunks = []
    while size := int(sent.readline(), 16):
        chunks.append(sent.read(size))
        sent.readline()
    return b"".join(chunks)


def _connect(connection: Any) -> None:
    secure = connection.default_port == 443
    connection.sock = Line(connection.host, connection.port, secure, connection.timeout)
    connection.is_verified = secure


def _mend_connections(module: Any) -> None:
    module.HTTPConnection.connect = module.HTTPSConnection.connect = _connect


def _mend_http(module: Any) -> None:
    _mend_connections(module)
    # A response whose request failed is finalized without ever having had a file.
    module.HTTPResponse.fp = None


def _mend_urllib(module: Any) -> None:
    do_open = module.AbstractHTTPHandler.do_open

    # Failures to connect come late here, past where urllib would wrap them.
    def wrapping(*args: Any, **options: Any) -> Any:
        try:
            return do_open(*args, **options)
        except module.URLError, TimeoutError:
            raise
        except OSError as error:
            raise module.URLError(error) from None

    module.AbstractHTTPHandler.do_open = wrapping


def _mend_urllib3(module: Any) -> None:
    _mend_connections(module)
    module.HTTPConnection.is_connected = property(lambda self: self.sock is not None)


def _no_sockets(*args: Any, **options: Any) -> NoReturn:
    why = "the sandbox has no sockets or name lookups, only HTTP by urllib, http.client or requests"
    raise PermissionError(errno.EACCES, hints.note(why))


def _make_socket(self: Any, *args: Any, **options: Any) -> None:
    """Only using a socket fails, since scripts make one to learn what the system allows."""
    self._io_refs, self._closed = 0, False


def install() -> None:
    tls.install()
    mends("http.client")(_mend_http)
    mends("urllib.request")(_mend_urllib)
    mends("urllib3.connection")(_mend_urllib3)
    lookups = ("getaddrinfo", "gethostbyname", "gethostbyname_ex", "gethostbyaddr")
    vars(socket).update(dict.fromkeys(lookups, _no_sockets), has_ipv6=False, AF_UNIX=-1)
    vars(socket).update(
        getfqdn=lambda name="": name or socket.gethostname(), socketpair=_no_sockets
    )
    uses = "accept bind connect connect_ex listen recv recvfrom send sendall sendto".split()
    methods: dict[str, Any] = dict.fromkeys(uses, _no_sockets) | {"__init__": _make_socket}
    methods |= dict.fromkeys(("setblocking", "setsockopt", "settimeout"), system.nothing)
    for name, method in methods.items():
        setattr(socket.socket, name, method)
