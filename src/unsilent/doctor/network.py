"""The way to a host: its name, its port and its certificate."""

import socket
import ssl
import time
from collections.abc import Iterator

from unsilent.doctor.results import Check

_DAY = 24 * 3600


def check_way(host: str, port: int, *, is_secure: bool, timeout: float) -> Iterator[Check]:
    """It stops at the first that fails."""
    try:
        addresses = dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError) as error:
        help = "check its spelling; a name of a container network or a VPN exists only inside that"
        yield Check("DNS", "failed", f"{host} does not resolve: {error}", help)
        return
    yield Check("DNS", "ok", f"{host} is {', '.join(list(addresses)[:3])}")
    try:
        connection = socket.create_connection((host, port), timeout)
    except OSError as error:
        is_refused = isinstance(error, ConnectionRefusedError)
        help = "start the server, or check the port; inside a container, localhost is the container"
        yield Check(
            "port", "failed", f"{port}: {error}", help if is_refused else "look for a firewall, or a missing proxy"
        )
        return
    with connection:
        yield Check("port", "ok", f"{port} is open")
        if is_secure:
            yield _certificate(connection, host)


def _certificate(connection: socket.socket, host: str) -> Check:
    try:
        with ssl.create_default_context().wrap_socket(connection, server_hostname=host) as secured:
            ends = ssl.cert_time_to_seconds(str((secured.getpeercert() or {})["notAfter"]))
    except ssl.SSLCertVerificationError as error:
        help = "if its authority is your own or your proxy's, name that authority's file in SSL_CERT_FILE"
        return Check("TLS", "failed", f"the certificate is not trusted: {error.verify_message}", help)
    except OSError as error:
        return Check("TLS", "failed", f"no secure connection: {error}", "if the server speaks plain HTTP, use http://")
    return Check("TLS", "ok", f"the certificate is valid for {(ends - time.time()) // _DAY:.0f} more days")
