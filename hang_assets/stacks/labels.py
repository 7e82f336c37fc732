"""The labels of a whole recording, such as its platform or release, are one text value that a column can hold."""

from collections.abc import Mapping

import msgspec

Labels = Mapping[str, str]

PLATFORM, RELEASE, CHANNEL, WORK = "platform", "release", "channel", "work"
"""These labels mean something to us. `work` is a number: how many requests or iterations a recording holds."""

UNKNOWN_PLATFORM = "Unknown"
"""A platform column holds this for a recording without that label."""

_decoder = msgspec.json.Decoder(dict[str, str])


def labels_text(labels: Labels) -> str:
    """Return a JSON object. Equal labels give equal text."""
    return msgspec.json.encode(labels, order="sorted").decode()


def labels_from_text(text: str | None) -> dict[str, str]:
    return _decoder.decode(text) if text else {}
