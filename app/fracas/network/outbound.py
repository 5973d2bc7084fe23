"""Requests that go to the very address that was checked, so that DNS cannot swap it."""

import asyncio
import socket
import ssl
from base64 import b64encode
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache

import httpx

from fracas.network.addresses import check_addresses, port_of
from fracas.settings import Settings

CONNECT_SECONDS = 10
MAX_RETRY_AFTER_SECONDS = 86400
CONNECTION_ERRORS = (httpx.HTTPError, ssl.SSLError)  # httpx lets a damaged TLS record through as it is


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Outbound:
    """Follows no redirect and uses no proxy. The caller sets the deadline, and closes this and each response."""

    def __init__(self, settings: Settings, *, keeps_cookies: bool = False) -> None:
        self._cookies = defaultdict[tuple[str, bytes], httpx.Cookies](httpx.Cookies) if keeps_cookies else None
        self._allowed = settings.allowed_hosts
        silence = settings.stall_seconds / 2  # which leaves time to try a new connection
        self._timeout = httpx.Timeout(silence, connect=min(silence, CONNECT_SECONDS)).as_dict()
        # One for each name, since names that share an address must not share a TLS connection.
        self._transports: dict[str, httpx.AsyncHTTPTransport] = defaultdict(
            lambda: httpx.AsyncHTTPTransport(verify=_tls())
        )

    async def send(
        self, method: str, url: httpx.URL, headers: dict[str, str], content: bytes | None = None
    ) -> httpx.Response:
        """Returns once the headers are in."""
        host = url.raw_host.decode()
        *others, last = await self._addresses(url)
        headers = {"Host": url.netloc.decode(), "User-Agent": "fracas", **headers}
        if url.userinfo:
            headers["Authorization"] = f"Basic {b64encode(f'{url.username}:{url.password}'.encode()).decode()}"

        jar = httpx.Cookies() if self._cookies is None else self._cookies[url.scheme, url.netloc]
        named = httpx.Request(method, url, headers=headers, cookies=jar)
        cookies = {"Cookie": named.headers["Cookie"]} if "Cookie" in named.headers else {}

        async def send_to(address: str) -> httpx.Response:
            extensions = {"sni_hostname": host, "timeout": self._timeout}
            pinned = url.copy_with(host=address)
            request = httpx.Request(method, pinned, headers=headers | cookies, content=content, extensions=extensions)
            response = await self._transports[host].handle_async_request(request)
            response.request = named
            jar.extract_cookies(response)
            return response

        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await send_to(address)
        return await send_to(last)

    async def _addresses(self, url: httpx.URL) -> list[str]:
        try:
            found = await asyncio.get_running_loop().getaddrinfo(url.raw_host, port_of(url), type=socket.SOCK_STREAM)
        except OSError as error:
            raise httpx.ConnectError("The host name is unknown.") from error
        addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
        check_addresses(url, addresses, self._allowed)
        return addresses

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()


def retry_after(response: httpx.Response) -> float:
    """The seconds that the peer asks us to wait; 0 if it does not."""
    text, seconds = response.headers.get("retry-after", ""), 0.0
    with suppress(ValueError, OverflowError):
        if text.isdecimal():
            seconds = float(text)
        else:
            date = parsedate_to_datetime(text)
            seconds = (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return min(max(seconds, 0), MAX_RETRY_AFTER_SECONDS)
