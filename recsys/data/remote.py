"""Streams a remote file across broken connections. smart_open resumes it, and tenacity retries."""

import io
import re
from collections.abc import Callable
from typing import Any

import requests
import smart_open
import tenacity
import urllib3

from recsys.secrets import masked, revealed

TIMEOUT_SECONDS = 20
ATTEMPTS = 4  # in a row without a byte
FIRST_WAIT_SECONDS = 0.5
NETWORK_FAILURES = (OSError, urllib3.exceptions.HTTPError, NotImplementedError, ImportError)
_BLOCK_BYTES = 1 << 12  # what a broken connection loses at most


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError):
        return error.response is None or error.response.status_code in (408, 429) or error.response.status_code >= 500
    passing = (requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError, ConnectionError, TimeoutError)
    return isinstance(error, passing) and not isinstance(error, requests.exceptions.SSLError)


def reason_of(error: BaseException) -> str:
    """Describes the error briefly, without the address, which may hold a secret."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"{error.response.status_code} {error.response.reason}"
    if isinstance(error, urllib3.exceptions.ProtocolError):
        return "the connection broke"
    while isinstance(error, requests.RequestException | urllib3.exceptions.HTTPError) and error.__context__:
        error = error.__context__
    return masked(re.sub(r" with url: \S+", "", str(error).partition("\n")[0]))


class Remote(io.RawIOBase):
    """The bytes at `url`, an address as the settings hold it, in which `{file}` stands for `name`."""

    def __init__(self, url: str, name: str, say: Callable[[str], None]) -> None:
        self.size: int | None = None  # once the server has announced it
        self._url, self._name, self._position = url, name, 0
        self._stream: Any = None
        self._retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(_may_pass),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=tenacity.wait_exponential(FIRST_WAIT_SECONDS),
            before_sleep=lambda state: say(f"Trying again from byte {self._position:,}."),
            reraise=True,
        )

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._retrying(self._read, min(len(buffer), _BLOCK_BYTES))
        buffer[: len(block)] = block
        self._position += len(block)
        return len(block)

    def _read(self, size: int) -> bytes:
        try:
            if self._stream is None:
                self._connect()
            return self._stream.read(size)
        except BaseException:
            self._disconnect()
            raise

    def _connect(self) -> None:
        def opened() -> Any:
            address = revealed(self._url).replace("{file}", self._name)
            options = {"timeout": TIMEOUT_SECONDS, "buffer_size": _BLOCK_BYTES} if address.startswith("http") else {}
            return smart_open.open(address, "rb", compression="disable", transport_params=options)

        self._stream = opened()
        self.size = max(0, getattr(self._stream, "content_length", 0)) or None
        try:
            if self._position:
                self._stream.seek(self._position)
        except io.UnsupportedOperation:  # a server that can only start from the beginning
            self._disconnect()
            self._stream = opened()
            for start in range(0, self._position, 1 << 20):
                self._stream.read(min(1 << 20, self._position - start))

    def _disconnect(self) -> None:
        if self._stream is not None:
            self._stream.close()
            self._stream = None

    def close(self) -> None:
        self._disconnect()
        super().close()
