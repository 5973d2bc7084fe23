"""Which URLs may be called: none that leads into the operator's own network."""

import ipaddress
from collections.abc import Iterable
from contextlib import suppress

import httpx

from fracas.errors import ForbiddenError, InvalidRequestError

NAT64 = ipaddress.ip_network("64:ff9b::/96")
GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        embedded = ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in NAT64 else ip.ipv4_mapped or ip.sixtofour
        if embedded:
            return is_public(str(embedded))
        if ip not in GLOBAL_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast


def check_addresses(url: httpx.URL, addresses: Iterable[str], allowed_hosts: list[str]) -> None:
    allowed = {host.lower() for host in allowed_hosts}
    if not allowed & {url.host, f"{url.host}:{port_of(url)}"} and not all(map(is_public, addresses)):
        raise ForbiddenError(
            f"{url.host} is a private, loopback or link-local address. "
            "The operator can allow it in FRACAS_ALLOWED_HOSTS."
        )


def parse_url(text: str, allowed_hosts: list[str]) -> httpx.URL:
    """Checks what can be told without a DNS look-up. No message repeats the URL, which may hold a credential."""
    url = None
    with suppress(httpx.InvalidURL, ValueError):
        parsed = httpx.URL(text)
        if parsed.scheme in ("http", "https") and parsed.host.encode("idna") and 0 < port_of(parsed) < 2**16:
            url = parsed
    if url is None:
        raise InvalidRequestError("A URL must be a valid http:// or https:// address.")
    with suppress(ValueError):  # a name, not an address
        check_addresses(url, ["127.0.0.1" if url.host == "localhost" else url.host], allowed_hosts)
    return url


def port_of(url: httpx.URL) -> int:
    return url.port if url.port is not None else 443 if url.scheme == "https" else 80
