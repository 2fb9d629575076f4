"""One HTTP request through the host, which does TLS and checks grants and secrets."""

import contextlib
import errno
import re
import socket
from dataclasses import dataclass

from componentize_py_types import Err
from wit_world.imports import monotonic_clock, outgoing_handler, poll, types

from . import hints

Headers = list[tuple[str, bytes]]


@dataclass
class Request:
    method: str
    secure: bool
    authority: str
    target: str
    headers: Headers
    body: bytes


def _error(code: object, request: Request) -> OSError:
    name = type(code).__name__.removeprefix("ErrorCode_")
    host = request.authority
    if name in ("HttpRequestDenied", "DestinationIpProhibited"):
        denial = f"the sandbox denied {request.method} {host}"
        hints.note(f"{denial}. If the host is not granted, pass --allow-net {host}")
        return PermissionError(errno.EACCES, denial)
    if name == "ConnectionRefused":
        return ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused")
    if name.startswith("Dns"):
        return socket.gaierror(-2, "Name or service not known")
    if name.endswith("Timeout"):
        return TimeoutError("timed out")
    words = re.sub("(?<=.)([A-Z])", r" \1", name).lower()
    detail = getattr(code, "value", None)
    return ConnectionError(f"{host}: {words}" + (f" ({detail})" if detail else ""))


def _outgoing(request: Request) -> types.OutgoingRequest:
    fields = types.Fields()
    for name, value in request.headers:
        try:
            fields.append(name, value)
        except Err as error:
            # The host keeps to itself those that concern the connection.
            if error.value != types.HeaderError_Forbidden():
                raise OSError(errno.EINVAL, f"cannot send the header {name!r}") from None
    outgoing = types.OutgoingRequest(fields)
    try:
        outgoing.set_method(types.Method_Other(request.method))
        outgoing.set_scheme(types.Scheme_Https() if request.secure else types.Scheme_Http())
        outgoing.set_authority(request.authority)
        outgoing.set_path_with_query(request.target)
    except Err:
        raise ValueError(f"cannot request {request.authority}{request.target}") from None
    return outgoing


def _write(body: types.OutgoingBody, data: bytes) -> None:
    # A request that is refused stops reading its body, and its response says why.
    with contextlib.suppress(Err):
        with body.write() as stream:
            for start in range(0, len(data), 4096):
                stream.blocking_write_and_flush(data[start : start + 4096])
        types.OutgoingBody.finish(body, None)


def _wait(future: types.FutureIncomingResponse, timeout: float | None) -> None:
    with future.subscribe() as ready:
        if timeout is None:
            ready.block()
        else:
            with monotonic_clock.subscribe_duration(int(timeout * 1e9)) as late:
                poll.poll([ready, late])


def _read(response: types.IncomingResponse) -> bytes:
    chunks = []
    with response.consume() as body, body.stream() as stream, contextlib.suppress(Err):
        # The host holds the whole body by now, so the stream can only end by closing.
        while True:
            chunks.append(stream.blocking_read(1 << 20))
    return b"".join(chunks)


def send(request: Request, timeout: float | None) -> tuple[int, Headers, bytes]:
    outgoing = _outgoing(request)
    body = outgoing.body()
    try:
        future = outgoing_handler.handle(outgoing, None)
    except Err as error:
        raise _error(error.value, request) from None
    with future:
        _write(body, request.body)
        _wait(future, timeout)
        result = future.get()
    if result is None:
        raise TimeoutError("timed out")
    if isinstance(result.value, Err):
        raise _error(result.value.value, request)
    with result.value.value as response:
        with response.headers() as fields:
            headers = fields.entries()
        return response.status(), headers, _read(response)
