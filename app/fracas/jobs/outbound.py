"""Requests to addresses that clients name, kept away from the operator's own network."""

import ipaddress
import socket
import ssl
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

import httpx

from fracas.errors import ForbiddenError, InvalidRequestError

TIMEOUT = httpx.Timeout(30, connect=10)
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
    if not allowed & {url.host, f"{url.host}:{_port(url)}"} and not all(map(is_public, addresses)):
        raise ForbiddenError(
            f"{url.host} is a private, loopback or link-local address. "
            "The operator can allow it in FRACAS_ALLOWED_HOSTS."
        )


def parse_url(text: str, allowed_hosts: list[str]) -> httpx.URL:
    """Checks what can be told without a DNS look-up. No message repeats the URL, which may hold a credential."""
    url = None
    with suppress(httpx.InvalidURL, ValueError):
        parsed = httpx.URL(text)
        if parsed.scheme in ("http", "https") and parsed.host.encode("idna") and 0 < _port(parsed) < 2**16:
            url = parsed
    if url is None:
        raise InvalidRequestError("A URL must be a valid http:// or https:// address.")
    with suppress(ValueError):  # a name, not an address
        check_addresses(url, ["127.0.0.1" if url.host == "localhost" else url.host], allowed_hosts)
    return url


def _port(url: httpx.URL) -> int:
    return url.port if url.port is not None else 443 if url.scheme == "https" else 80


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


@contextmanager
def request(
    method: str, url: httpx.URL, allowed_hosts: list[str], *, headers: dict[str, str], content: bytes | None = None
) -> Iterator[httpx.Response]:
    """One streamed request, without redirects. It goes to the very address that was checked, so DNS cannot swap it."""
    host = url.raw_host.decode()
    try:
        found = socket.getaddrinfo(host, _port(url), type=socket.SOCK_STREAM)
    except OSError as error:
        raise httpx.ConnectError("The host name is unknown.") from error
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    check_addresses(url, addresses, allowed_hosts)
    headers = {"Host": url.netloc.decode(), "User-Agent": "fracas", **headers}
    with httpx.Client(timeout=TIMEOUT, trust_env=False, verify=_tls()) as client:
        for address in addresses:
            pinned = client.build_request(
                method, url.copy_with(host=address), headers=headers, content=content, extensions={"sni_hostname": host}
            )
            try:
                response = client.send(pinned, stream=True)
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if address == addresses[-1]:
                    raise
                continue
            yield response  # leaving the client closes it
            return
