"""A rate-limited HTTP client that talks to one host."""

import time
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from importlib import metadata
from typing import Any, Self
from urllib.parse import urljoin

import urllib3
from urllib3.exceptions import HTTPError, InvalidHeader, LocationParseError, MaxRetryError
from urllib3.util import Url, parse_url

from gostyle.errors import GostyleError

REQUEST_INTERVAL_SECONDS = 1.0
THROTTLE_DELAY_SECONDS = 60.0
"""The delay after a status 429 that has no valid Retry-After header."""
MAX_RETRY_DELAY_SECONDS = 900.0
SOCKET_TIMEOUT_SECONDS = 30.0
BODY_TIMEOUT_SECONDS = 120.0
MAX_BODY_BYTES = 16 << 20
MAX_RETRIES = 4
MAX_REDIRECTS = 5

_RETRIED_STATUSES = {429, 500, 502, 503, 504, *range(520, 528)}  # 520 and above are Cloudflare's
_DEFAULT_PORTS = {"http": 80, "https": 443}


class ServerError(GostyleError):
    """The server is unreachable, refuses requests, or sends an invalid response."""


class ResponseError(ServerError):
    """One request failed, and others may still succeed. `status` is the HTTP status of its response."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class _RetryPolicy(urllib3.Retry):
    """Keeps the request interval between attempts, and backs off for longer when throttled."""

    def increment(self, *args: Any, response: urllib3.BaseHTTPResponse | None = None, **kwargs: Any) -> Self:
        if response is not None:
            response.close()  # otherwise urllib3 drains the body, whatever its size
        return super().increment(*args, response=response, **kwargs)  # type: ignore[misc]

    def get_backoff_time(self) -> float:
        return REQUEST_INTERVAL_SECONDS * 2 ** len(self.history)

    def get_retry_after(self, response: urllib3.BaseHTTPResponse) -> float | None:
        delay = THROTTLE_DELAY_SECONDS if response.status == HTTPStatus.TOO_MANY_REQUESTS else None
        if "Retry-After" in response.headers:
            with suppress(InvalidHeader):
                delay = self.parse_retry_after(response.headers["Retry-After"])
        if delay is None:
            return None
        if delay > MAX_RETRY_DELAY_SECONDS:
            raise ServerError(
                f"the server asks for a delay of over {MAX_RETRY_DELAY_SECONDS:.0f} s; try again later"
            )
        warnings.warn(f"the server is busy; retrying in {delay:.0f} s", stacklevel=1)
        return max(delay, REQUEST_INTERVAL_SECONDS)


def _get_authority(url: Url) -> tuple[str | None, int | None]:
    """Return the host, and the port unless it is the scheme's default."""
    return url.host, None if url.port == _DEFAULT_PORTS.get(url.scheme or "") else url.port


class HttpClient:
    """Sends GET requests to the host of `server_url`, one at a time, and never to another host."""

    def __init__(self, server_url: str) -> None:
        try:
            self._server = parse_url(server_url)
        except LocationParseError:
            self._server = Url()
        if self._server.scheme not in _DEFAULT_PORTS or not self._server.host:
            raise GostyleError(f"server_url must be an http:// or https:// URL, got {server_url!r}")
        self._pool = urllib3.connection_from_url(
            server_url,
            headers={"User-Agent": f"gostyle/{metadata.version('gostyle-baduk')}"},
            timeout=SOCKET_TIMEOUT_SECONDS,
            retries=_RetryPolicy(
                MAX_RETRIES, other=0, status_forcelist=_RETRIED_STATUSES, raise_on_status=False
            ),
        )
        self._next_request_time = 0.0

    def close(self) -> None:
        self._pool.close()

    def resolve_url(self, base_url: str, reference: str) -> str:
        """Return `reference` as an absolute URL. Raise ResponseError if it is on another host or port."""
        try:
            url = parse_url(urljoin(base_url, reference))
        except ValueError:
            raise ResponseError(f"the server sent an invalid URL, {reference[:200]!r}") from None
        if _get_authority(url) != _get_authority(self._server):
            raise ResponseError(f"the server refers to another host, {url.netloc!r}, which is not followed")
        return url.url

    def get_body(self, url: str) -> bytes:
        """Return the body of the response with status 200, following redirects within the host."""
        for _ in range(MAX_REDIRECTS + 1):
            with self._open_response(url) as response:
                if location := response.get_redirect_location():
                    url = self.resolve_url(url, location)
                elif response.status == HTTPStatus.OK:
                    return _read_body(response, url)
                elif response.status == HTTPStatus.TOO_MANY_REQUESTS:
                    raise ServerError(f"{self._server.netloc} still answers with status 429; try again later")
                else:
                    raise ResponseError(f"{url} returned HTTP status {response.status}", response.status)
        raise ResponseError(f"{url} redirects more than {MAX_REDIRECTS} times")

    @contextmanager
    def _open_response(self, url: str) -> Iterator[urllib3.BaseHTTPResponse]:
        time.sleep(max(self._next_request_time - time.monotonic(), 0))
        try:
            response = self._pool.urlopen(
                "GET", parse_url(url).request_uri, redirect=False, preload_content=False
            )
        except HTTPError as error:
            reason = error.reason if isinstance(error, MaxRetryError) else error
            raise ServerError(f"cannot reach {self._server.netloc}: {_get_root_cause(reason)}") from error
        finally:
            self._next_request_time = time.monotonic() + REQUEST_INTERVAL_SECONDS
        with closing(response):
            yield response


def _get_root_cause(error: BaseException | None) -> BaseException | None:
    while error is not None and error.__cause__ is not None:
        error = error.__cause__
    return error


def _read_body(response: urllib3.BaseHTTPResponse, url: str) -> bytes:
    body, deadline = bytearray(), time.monotonic() + BODY_TIMEOUT_SECONDS
    try:
        while chunk := response.read1(1 << 16, decode_content=True):
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise ResponseError(f"the response from {url} exceeds the limit of {MAX_BODY_BYTES:,} bytes")
            if time.monotonic() > deadline:
                raise ResponseError(f"the response from {url} took over {BODY_TIMEOUT_SECONDS:.0f} s")
    except HTTPError as error:
        raise ResponseError(f"the response from {url} is incomplete: {_get_root_cause(error)}") from error
    return bytes(body)
