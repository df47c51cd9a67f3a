"""Who may call a server that has no API key: programs, and its own pages, but no other site's.

Any page can make a browser send requests here, and `Origin` tells which page did. A site that
points its own name at this machine passes for the same origin, and only `Host` gives that away.
"""

import ipaddress
import socket
from contextlib import suppress
from functools import cache, lru_cache
from urllib.parse import urlsplit

from starlette.types import Scope

_FOREIGN_PAGE = "A page of another site may not use a server that has no API key."


class Hosts:
    def __init__(self, allowed: str) -> None:
        self._allowed = {_name(each.strip()) for each in allowed.split(",")} - {""}
        self._judged = lru_cache(256)(self._judge)

    def objection(self, scope: Scope, headers: dict[bytes, bytes]) -> str | None:
        """Why a request is refused, if it is."""
        site = headers.get(b"sec-fetch-site")
        if site in (b"cross-site", b"same-site") and scope["method"] != "GET":
            return _FOREIGN_PAGE
        reached_at = (scope.get("server") or ("",))[0]
        return self._judged(headers.get(b"host", b""), headers.get(b"origin"), reached_at)

    def _judge(self, host_header: bytes, origin_header: bytes | None, address: str) -> str | None:
        host = host_header.decode("latin-1").lower()
        if host and not self._is_own(_name(host), address):  # no browser leaves it out
            return (
                f"A server that has no API key answers only to its own names, and {host!r:.200} "
                "is not one. Add the name to LABELSPACE_ALLOWED_HOSTS, or set LABELSPACE_API_KEY."
            )
        if origin_header is None:
            return None
        page = origin_header.decode("latin-1").lower().partition("://")[2]
        # A proxy may send another name or no port. Otherwise another port is another program.
        proxied = _name(page) in self._allowed and (_name(page) != _name(host) or ":" not in host)
        if page and (page == host or proxied):
            return None
        return f"{_FOREIGN_PAGE} Behind a proxy, add its name to LABELSPACE_ALLOWED_HOSTS."

    def _is_own(self, name: str, reached_at: str) -> bool:
        if name in self._allowed or name.rpartition(".")[2] == "localhost":
            return True
        with suppress(ValueError):
            address = ipaddress.ip_address(name)
            # From the network, a router or a container's published port may have mapped any
            # address to ours. No site can pose as an address.
            return address.is_loopback or address.is_unspecified or not is_loopback(reached_at)
        return name in _machine_names()


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _name(host: str) -> str:
    """The name or address in `name:port`, `[::1]:port` or a URL; empty if there is none."""
    try:
        return (urlsplit(host if "://" in host else f"//{host}").hostname or "").rstrip(".")
    except ValueError:
        return ""


@cache
def _machine_names() -> set[str]:
    name = socket.gethostname().lower()
    short = name.partition(".")[0]
    return {name, short, f"{short}.local", socket.getfqdn().lower()}
