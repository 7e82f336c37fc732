"""Ask a symbol server for files. A failure must never pass for "no such file"."""

import logging
import os
import re
import tempfile
import time
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from typing import BinaryIO
from urllib.parse import quote

import httpx
import stamina

from hang_assets.errors import HangAssetsError, UsageError
from hang_assets.symbols.downloads import BadContentError, is_gzipped, refuse_oversize, unpack
from hang_assets.symbols.module import Module, StoredFile

log = logging.getLogger(__name__)

# A server that keeps failing, or says nothing, is given up on within about a minute.
ATTEMPTS = 5
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 12.0
TIMEOUT_SECONDS = 10.0
LONGEST_ASKED_WAIT_SECONDS = 60.0
"""This caps a Retry-After. Rate limits are counted by the minute."""
_LARGE_BYTES = 2**25
_STORABLE = re.compile(r"""[^\x80-\U0010ffff^`<>{}[\]#%"'|]+/[0-9A-Fa-f]+""")
"""Mozilla's server holds no other names, and may answer 400 for them."""

stamina.instrumentation.set_on_retry_hooks([])
logging.getLogger("httpx").setLevel(logging.WARNING)  # Below that, it logs each URL with its password or signature.


class _TransientError(Exception):
    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class SymbolServer:
    def __init__(self, url: str, scratch: Path) -> None:
        self._url = server_url(url)
        self._scratch = scratch
        try:
            self._client = httpx.Client(
                headers={"User-Agent": "hang-assets", "Accept-Encoding": "gzip"},
                follow_redirects=True,
                timeout=TIMEOUT_SECONDS,
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise UsageError(
                f"Cannot connect to the symbol server {self}: {error}. Check the *_PROXY and SSL_CERT_* variables."
            ) from None

    def __str__(self) -> str:
        """Leave the credentials out, since this goes into messages."""
        return str(self._url.copy_with(userinfo=b"", query=None))

    def close(self) -> None:
        self._client.close()

    def download(self, wanted: StoredFile, into: BinaryIO) -> bool:
        retrying = stamina.retry(
            on=_wait_for,
            attempts=ATTEMPTS,
            timeout=None,
            wait_initial=FIRST_WAIT_SECONDS,
            wait_max=LONGEST_WAIT_SECONDS,
            wait_jitter=FIRST_WAIT_SECONDS,
        )
        try:
            return retrying(self._download_once)(wanted, into)
        except _TransientError as error:
            raise HangAssetsError(
                f"The symbol server {self} failed {ATTEMPTS} times for {wanted}: {error}. Run again when it is back."
            ) from None

    def _address(self, wanted: StoredFile) -> httpx.URL:
        path = "".join(f"/{quote(part, safe='')}" for part in wanted.path_parts)
        base, mark, query = self._url.raw_path.partition(b"?")
        return self._url.copy_with(raw_path=base.rstrip(b"/") + path.encode() + mark + query)

    def _download_once(self, wanted: StoredFile, into: BinaryIO) -> bool:
        into.seek(0)
        into.truncate()
        try:
            with self._client.stream("GET", self._address(wanted)) as response:
                if _says_missing(response, wanted):
                    response.read()  # Keeps the connection for the next request.
                    return False
                self._raise_for_status(response, wanted)
                self._save_body(response, wanted, into)
        except (httpx.HTTPError, BadContentError) as error:
            raise _TransientError(str(error) or type(error).__name__) from None
        return True

    def _raise_for_status(self, response: httpx.Response, wanted: StoredFile) -> None:
        status = response.status_code
        if status in (httpx.codes.REQUEST_TIMEOUT, httpx.codes.TOO_MANY_REQUESTS) or response.is_server_error:
            raise _TransientError(f"status {status}", _asked_wait(response.headers.get("Retry-After", "")))
        if status != httpx.codes.OK:
            raise HangAssetsError(f"The symbol server {self} answered {status} for {wanted}. Check its URL and access.")

    def _save_body(self, response: httpx.Response, wanted: StoredFile, into: BinaryIO) -> None:
        length = response.headers.get("Content-Length", "")
        if length.isdecimal() and int(length) > _LARGE_BYTES:
            refuse_oversize(int(length), wanted)
            log.info("Downloading symbols for %s (%d MB)", wanted, int(length) // 10**6)
        # httpx would accept a gzip stream that stops short, so the body is taken as it was sent.
        with tempfile.TemporaryFile(dir=self._scratch) as body:
            for block in response.iter_raw():
                body.write(block)
                refuse_oversize(body.tell(), wanted)
            unpack(body, wanted, into)
            has_no_marked_end = not length and "Transfer-Encoding" not in response.headers and not is_gzipped(body)
            if has_no_marked_end and isinstance(wanted, Module):
                body.seek(-1, os.SEEK_END)
                if body.read() != b"\n":
                    raise BadContentError("its answer was cut off")


def server_url(url: str) -> httpx.URL:
    """The message leaves the URL out, since it may hold a password."""
    try:
        # A `/` or `#` in a password would put the rest of it in the path, which messages show.
        if (parsed := httpx.URL(url)).host and (parsed.port or 0) < 2**16 and "@" not in parsed.path + parsed.fragment:
            return parsed
    except (httpx.InvalidURL, ValueError):
        pass
    raise UsageError("Write a symbol server as https://HOST[:PORT]/PATH, and percent-encode any password in it.")


def _says_missing(response: httpx.Response, wanted: StoredFile) -> bool:
    if response.status_code == httpx.codes.BAD_REQUEST:
        return not _STORABLE.fullmatch(str(wanted))
    return response.status_code == httpx.codes.NOT_FOUND


def _asked_wait(retry_after: str) -> float:
    """The header holds seconds or a date."""
    if date := parsedate_tz(retry_after):
        return max(0, mktime_tz(date) - time.time())
    return float(retry_after) if retry_after.isdecimal() else 0


def _wait_for(error: BaseException) -> bool | float:
    return isinstance(error, _TransientError) and (min(error.retry_after, LONGEST_ASKED_WAIT_SECONDS) or True)
