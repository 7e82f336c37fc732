"""Write names and numbers for people, alike in the terminal, in exports and in messages."""

import re

# Controls, line separators and direction overrides would break a line, or steer the terminal that shows it.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, replacement: str = "\ufffd") -> str:
    return _UNPRINTABLE.sub(replacement, text)


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"
