"""A hang's annotations are one text value, so that a column of them can be grouped and stored like any other."""

from collections.abc import Iterable

import msgspec

from hang_assets.stacks.profile import Annotations

_decoder = msgspec.json.Decoder(Annotations)


def annotations_text(pairs: Iterable[tuple[str, str]]) -> str:
    """Return JSON. Equal sets of pairs give equal text."""
    return msgspec.json.encode(sorted(set(pairs))).decode()


def annotation_pairs(text: str) -> Annotations:
    return _decoder.decode(text)
