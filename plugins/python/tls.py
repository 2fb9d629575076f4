"""An `ssl` module that takes settings and ignores them: the host does TLS, and always verifies."""

import enum
import errno
from typing import Any, NoReturn

from . import hints, system

_FLAGS = """
    OP_ALL OP_NO_COMPRESSION OP_NO_SSLv2 OP_NO_SSLv3 OP_NO_TICKET OP_NO_TLSv1 OP_NO_TLSv1_1
    VERIFY_DEFAULT VERIFY_X509_PARTIAL_CHAIN VERIFY_X509_STRICT
""".split()
_ERRORS = (
    "SSLEOFError SSLSyscallError SSLWantReadError SSLWantWriteError SSLZeroReturnError".split()
)


class VerifyMode(enum.IntEnum):
    CERT_NONE = 0
    CERT_OPTIONAL = 1
    CERT_REQUIRED = 2


class TLSVersion(enum.IntEnum):
    MINIMUM_SUPPORTED = -2
    MAXIMUM_SUPPORTED = -1
    TLSv1 = 769
    TLSv1_1 = 770
    TLSv1_2 = 771
    TLSv1_3 = 772


class Purpose(enum.Enum):
    SERVER_AUTH = 1
    CLIENT_AUTH = 2


class SSLError(OSError):
    pass


class SSLCertVerificationError(SSLError, ValueError):
    pass


class SSLContext:
    check_hostname = True
    verify_mode = VerifyMode.CERT_REQUIRED
    options = verify_flags = 0
    post_handshake_auth = None

    def __init__(self, *args: Any, **options: Any) -> None:
        pass

    load_default_certs = load_verify_locations = set_default_verify_paths = __init__
    set_alpn_protocols = set_ciphers = __init__

    def wrap_socket(self, *args: Any, **options: Any) -> NoReturn:
        why = "the host does TLS, so the sandbox has no TLS sockets or client certificates"
        raise SSLError(errno.ENOTSUP, hints.note(why))

    load_cert_chain = wrap_bio = wrap_socket


def install() -> None:
    classes = (VerifyMode, TLSVersion, Purpose, SSLError, SSLCertVerificationError, SSLContext)
    makers = ("create_default_context", "_create_default_https_context")
    members: dict[str, Any] = {kind.__name__: kind for kind in classes}
    members |= {name: type(name, (SSLError,), {}) for name in _ERRORS}
    members |= {name: type(name, (), {}) for name in ("SSLSocket", "SSLObject", "MemoryBIO")}
    members |= dict.fromkeys((*makers, "_create_unverified_context"), SSLContext)
    members |= dict.fromkeys(_FLAGS, 0)
    members |= VerifyMode.__members__
    system.provide(
        "ssl",
        CertificateError=SSLCertVerificationError,
        HAS_SNI=True,
        HAS_NEVER_CHECK_COMMON_NAME=True,
        PROTOCOL_TLS=2,
        PROTOCOL_TLSv1_2=5,
        PROTOCOL_TLS_CLIENT=16,
        # urllib3 warns of any other name, and refuses an older version.
        OPENSSL_VERSION="OpenSSL 3.0.0 (a stand-in: the host does TLS)",
        OPENSSL_VERSION_INFO=(3, 0, 0, 0, 0),
        OPENSSL_VERSION_NUMBER=0x30000000,
        **members,
    )
