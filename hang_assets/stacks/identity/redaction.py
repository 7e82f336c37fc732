"""Remove credentials, queries and users' names from the addresses and paths in a text."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.stacks.annotations import annotation_pairs, annotations_text
from hang_assets.stacks.columns import encode, map_distinct
from hang_assets.stacks.labels import labels_from_text, labels_text

MAY_BE_PRIVATE = r"[/\\?]|%2[Ff]|%5[Cc]"
"""A text that does not match this needs no redaction. Python and RE2 read it alike."""

_SLASH = r"(?:[/\\]|%2[Ff]|%5[Cc]){1,2}"
# A query ends at a space or a quote, or where a frame's line and closing bracket begin.
_QUERY = r"""[^\s"']*?(?=(?::\d{1,9}){0,2}\)?(?:[\s"']|$))"""

_PRIVATE = [
    # A password may hold an unescaped `/`, `?` or `#`, but a port followed by a path is no password.
    (re.compile(r"(?<=://)(?:[^\s/:@?#]{0,256}:(?!\d+[/?#])[^\s@]{0,2048}@)?(?:[^\s/?#]{0,2048}@)?"), ""),
    # Chrome's own pages and Firefox's `about:` pages have queries too, but no `//`.
    (re.compile(rf"""((?:://|\babout:)[^\s"'?#;]{{0,2048}}+)[?#;]{_QUERY}"""), r"\1"),
    (re.compile(rf"(?<=[\w/])\?[\w.%\[\]-]{{1,256}}={_QUERY}"), ""),
    # A name on Windows may hold spaces, where the path goes on after it.
    (
        re.compile(
            rf"(?i)((?:\b[a-z](?::|%3A)|\\\\[^\s\\]{{1,256}}(?:\\[^\s\\]{{1,256}})?){_SLASH}"
            rf"(?:Users|Documents(?: |%20)and(?: |%20)Settings|home){_SLASH})"
            r"""(?:(?:(?!%2F|%5C)[^/\\:"\n]){1,64}(?=[/\\]|%2F|%5C)|[^\s/\\:"')]+)"""
        ),
        r"\1~",
    ),
    # Only at the start of a path: `src/home/view.js` and `https://shop.example/home/news` name nobody.
    (
        re.compile(
            r"((?:(?<![\w.~/\])-])|(?<=file://)|(?<=/@fs)|(?<=:///)|(?<=\.\.))"
            r"(?:/(?:var|usr|export|data|nfs|net|srv|local|run|System/Volumes/Data|(?:mnt|cygdrive|Volumes)(?:/[\w-]+)?|[a-z]))?"
            r"""/(?:home|Users)/)(?!site/wwwroot/)(?:[^\s/:"]{1,32}(?: [^\s/:"]{1,32}){1,2}(?=/)|[^\s/:"')]+)"""
        ),
        r"\1~",
    ),
    (re.compile(r"(?i)(%2F(?:home|Users)%2F)(?:(?!%2F)[\w.%~-])+"), r"\1~"),
    (re.compile(r"(?<![\w:])~[\w.-]{1,64}(?=/)"), "~"),
]


def redact(text: str) -> str:
    for private, replacement in _PRIVATE:
        text = private.sub(replacement, text)
    return text


def redact_column(texts: pa.Array | pa.ChunkedArray, change: Callable[[str], str] = redact) -> pa.Array:
    """Most columns hold no path at all, and are returned as they are."""
    if not pc.any(pc.match_substring_regex(encode(texts)[1], MAY_BE_PRIVATE)).as_py():
        return texts
    return map_distinct(texts, change)


def redact_hangs(hangs: pa.Table) -> pa.Table:
    """Redact every text that a hang carries."""
    changes = {"annotations": _redact_annotations, "labels": _redact_labels}
    for position, field in enumerate(hangs.schema):
        if pa.types.is_dictionary(field.type):
            hangs = hangs.set_column(position, field, redact_column(hangs[position], changes.get(field.name, redact)))
    return hangs


def _redact_annotations(text: str) -> str:
    return annotations_text((redact(name), redact(value)) for name, value in annotation_pairs(text))


def _redact_labels(text: str) -> str:
    return labels_text({redact(key): redact(value) for key, value in labels_from_text(text).items()})
