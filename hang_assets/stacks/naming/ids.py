"""A hotspot's id is a hash of its name. Links and settings hold ids, so the hash never changes."""

import re

from xxhash import xxh3_64_intdigest

_ID_DIGITS = 12


def hotspot_id(name: str) -> int:
    """Return the id of a name that `hotspot_name` gave."""
    return xxh3_64_intdigest(name.encode()) >> (64 - 4 * _ID_DIGITS)


def id_text(hotspot: int) -> str:
    return f"{hotspot:0{_ID_DIGITS}x}"


def parse_id(text: str) -> int | None:
    return int(text, 16) if re.fullmatch(f"[0-9a-fA-F]{{{_ID_DIGITS}}}", text) else None
