"""Who may reach a server, and at which address. The app and a served model share these rules."""

import hmac
import ipaddress
import secrets
import socket
import sys
from contextlib import suppress

import psutil
import segno
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp

_CODE_LETTERS = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"  # None that look alike on a projector.
_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def with_host_check(app: ASGIApp) -> ASGIApp:
    """Without this, any web page could reach the app by pointing its own domain at 127.0.0.1."""
    return TrustedHostMiddleware(app, allowed_hosts=["localhost", "127.0.0.1"])


def is_from_elsewhere(request: HTTPConnection) -> bool:
    """From another computer, directly or through a proxy or a tunnel."""
    is_remote = request.client and not is_loopback(request.client.host)
    return bool(is_remote) or any(name in request.headers for name in _FORWARDING)


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"


def own_addresses() -> list[str]:
    """This computer's, as others on its networks would type them. The likeliest is first."""
    up = {name for name, facts in psutil.net_if_stats().items() if facts.isup}
    addresses = [
        each.address
        for name, listed in psutil.net_if_addrs().items()
        for each in listed
        if name in up
        and each.family == socket.AF_INET
        and not each.address.startswith(("127.", "169.254."))
    ]
    # Containers and virtual machines take 172.x, and VPNs 100.x, for networks without students.
    addresses.sort(key=lambda address: address.startswith(("172.", "100.")))
    return addresses or ["localhost"]


def new_code() -> str:
    return "".join(secrets.choice(_CODE_LETTERS) for _ in range(8))


def is_secret(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def print_qr_code(link: str) -> None:
    with suppress(UnicodeEncodeError):  # A console without block characters.
        segno.make(link, micro=False).terminal(sys.stdout, compact=True)
