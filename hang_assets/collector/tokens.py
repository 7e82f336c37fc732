"""Every request must bring the upload token. The store keeps only the digest of one that we made."""

import base64
import hashlib
import hmac
import os
import secrets
from typing import NamedTuple

from hang_assets.storage.atomic import replacing_file
from hang_assets.storage.locks import locked
from hang_assets.warehouse.paths import Store

TOKEN_VARIABLE = "HANG_ASSETS_UPLOAD_TOKEN"


class Token(NamedTuple):
    digest: bytes
    new_text: str | None = None
    """A token that was just made is here, to be shown this once."""

    def admits(self, authorization: str) -> bool:
        """Tell whether the header has the token, as a Bearer token or as the password of any user."""
        scheme, _, credentials = authorization.encode("latin-1").strip().partition(b" ")
        try:
            if scheme.lower() == b"basic":
                credentials = base64.b64decode(credentials).partition(b":")[2]
        except ValueError:
            return False
        return scheme.lower() in (b"basic", b"bearer") and hmac.compare_digest(_digest(credentials), self.digest)


def upload_token(store: Store) -> Token:
    """Return the token of the environment, else the one that was made for this store, else a new one."""
    if text := os.environ.get(TOKEN_VARIABLE, "").strip():
        return Token(_digest(os.fsencode(text)))
    with locked(store.lock_file("store")):
        if store.upload_token_file.exists():
            return Token(store.upload_token_file.read_bytes().strip())
        text = secrets.token_hex(24)
        with replacing_file(store.upload_token_file, private=True) as file:
            file.write(_digest(text.encode()))
    return Token(_digest(text.encode()), text)


def _digest(token: bytes) -> bytes:
    return hashlib.sha256(token.strip()).hexdigest().encode()
