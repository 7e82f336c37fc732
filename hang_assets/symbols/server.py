"""A symbol server. Only a 404 means "no such file"; any other failure must never pass for missing symbols."""

import gzip
import logging
import tempfile
import zlib
from codecs import BOM_UTF8
from pathlib import Path
from typing import IO, BinaryIO
from urllib.parse import quote

import httpx
import stamina

from hang_assets.errors import HangAssetsError
from hang_assets.symbols.module import MAX_SYMBOL_FILE_BYTES, Module

log = logging.getLogger(__name__)

# A server that keeps failing, or says nothing, is given up on within about a minute.
ATTEMPTS = 5
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 12.0
TIMEOUT_SECONDS = 10.0
_LARGE_BYTES = 2**25

stamina.instrumentation.set_on_retry_hooks([])


class _TransientError(Exception):
    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class SymbolServer:
    def __init__(self, url: str, scratch: Path) -> None:
        self._url = httpx.URL(url)
        self._scratch = scratch
        self._client = httpx.Client(
            headers={"User-Agent": "hang-assets", "Accept-Encoding": "gzip"},
            follow_redirects=True,
            timeout=TIMEOUT_SECONDS,
        )

    def __str__(self) -> str:
        """Without credentials, for messages."""
        return str(self._url.copy_with(userinfo=b"", query=None))

    def close(self) -> None:
        self._client.close()

    def has(self, module: Module) -> bool:
        """False too when the server cannot say. Storage may sign its links for GET alone, so this is no HEAD."""
        try:
            with self._client.stream("GET", self._address(module)) as response:
                return response.status_code == httpx.codes.OK
        except httpx.HTTPError:
            return False

    def download(self, module: Module, into: BinaryIO) -> bool:
        retrying = stamina.retry(
            on=_wait_for,
            attempts=ATTEMPTS,
            timeout=None,
            wait_initial=FIRST_WAIT_SECONDS,
            wait_max=LONGEST_WAIT_SECONDS,
            wait_jitter=FIRST_WAIT_SECONDS,
        )
        try:
            return retrying(self._download_once)(module, into)
        except _TransientError as error:
            raise HangAssetsError(
                f"The symbol server {self} failed {ATTEMPTS} times for {module}: {error}. Run again when it is back."
            ) from None

    def _address(self, module: Module) -> httpx.URL:
        path = "".join(f"/{quote(part, safe='')}" for part in module.path_parts)
        base, mark, query = self._url.raw_path.partition(b"?")
        return self._url.copy_with(raw_path=base.rstrip(b"/") + path.encode() + mark + query)

    def _download_once(self, module: Module, into: BinaryIO) -> bool:
        into.seek(0)
        into.truncate()
        try:
            with self._client.stream("GET", self._address(module)) as response:
                if response.status_code == httpx.codes.NOT_FOUND:
                    response.read()  # Keeps the connection for the next request.
                    return False
                self._raise_for_status(response, module)
                self._save_body(response, module, into)
        except (httpx.HTTPError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise _TransientError(str(error) or type(error).__name__) from None
        into.seek(0)
        if not into.read(64).removeprefix(BOM_UTF8).lstrip().startswith(b"MODULE "):
            raise _TransientError("its answer is not a Breakpad symbol file")
        return True

    def _raise_for_status(self, response: httpx.Response, module: Module) -> None:
        status = response.status_code
        if status in (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS) or response.is_server_error:
            after = response.headers.get("Retry-After", "")
            raise _TransientError(f"status {status}", float(after) if after.isdecimal() else 0)
        if status != httpx.codes.OK:
            raise HangAssetsError(f"The symbol server {self} answered {status} for {module}. Check its URL and access.")

    def _save_body(self, response: httpx.Response, module: Module, into: BinaryIO) -> None:
        length = response.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > _LARGE_BYTES:
            _refuse_oversize(int(length), module)
            log.info("Downloading symbols for %s (%d MB)", module, int(length) // 10**6)
        if response.headers.get("Content-Encoding", "").lower() != "gzip":
            _save_raw(response, module, into)
            into.seek(max(0, into.tell() - 1))
            if not length and "Transfer-Encoding" not in response.headers and into.read(1) != b"\n":
                raise _TransientError("its answer was cut off")
            return
        # httpx would accept a gzip stream that stops short; the gzip module does not.
        with tempfile.TemporaryFile(dir=self._scratch) as packed:
            _save_raw(response, module, packed)
            packed.seek(0)
            with gzip.open(packed) as unpacked:
                while block := unpacked.read(2**20):
                    into.write(block)
                    _refuse_oversize(into.tell(), module)


def _save_raw(response: httpx.Response, module: Module, into: IO[bytes]) -> None:
    for block in response.iter_raw():
        into.write(block)
        _refuse_oversize(into.tell(), module)


def _refuse_oversize(size: int, module: Module) -> None:
    if size > MAX_SYMBOL_FILE_BYTES:
        raise HangAssetsError(f"The symbols for {module} are past the size limit of 8 GiB for a symbol file.")


def _wait_for(error: BaseException) -> bool | float:
    return isinstance(error, _TransientError) and (min(error.retry_after, LONGEST_WAIT_SECONDS) or True)
