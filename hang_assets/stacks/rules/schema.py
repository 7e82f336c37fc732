"""These types define what a rules file may say, and match it against a table of functions."""

import re
from typing import Annotated

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import xxhash
from msgspec import Meta, field

from hang_assets.settings import Section
from hang_assets.stacks.columns import NONE, Ints, Mask, numbers
from hang_assets.stacks.functions import Functions

Fragment = Annotated[str, Meta(min_length=1)]
_TAG = r"\A(?!timeseries\Z)[a-z0-9]{1,40}\Z"
Tag = Annotated[str, Meta(pattern=_TAG)]

FOREIGN_CLASS = "system"
EVENT_LOOP_CLASS = "event_loop"


class Pattern(Section, frozen=True):
    """A pattern matches a function when any one entry does. Entries other than `regexes` are plain text."""

    names: tuple[str, ...] = ()
    prefixes: tuple[Fragment, ...] = ()
    contains: tuple[Fragment, ...] = ()
    regexes: tuple[Fragment, ...] = ()
    libs: tuple[str, ...] = ()
    lib_prefixes: tuple[Fragment, ...] = ()
    file_prefixes: tuple[Fragment, ...] = ()

    def __post_init__(self) -> None:
        for regex in self.regexes:
            _check_rewrite(regex, "")

    def matches(self, functions: Functions) -> Mask:
        # A relative path has no slash before its first folder, which "/lib/" should find all the same.
        parts = [
            f"[/ (]{re.escape(part[1:])}" if part.startswith("/") and part != "/" else re.escape(part)
            for part in self.contains
        ]
        found = _matching(functions.names, self.names, self.prefixes, [*parts, *self.regexes])
        found |= _matching(functions.libs, self.libs, self.lib_prefixes, [])
        return found if functions.files is None else found | _matching(functions.files, (), self.file_prefixes, [])


class NameRewrite(Section, frozen=True):
    match: Fragment
    replace: str = ""

    def __post_init__(self) -> None:
        _check_rewrite(self.match, self.replace)


class NameRules(Section, frozen=True):
    rewrite: tuple[NameRewrite, ...] = ()
    redact: bool = True
    relative_paths: bool = True


class HangRules(Section, frozen=True):
    min_ms: Annotated[float, Meta(ge=0)] = 0
    below_ms: Annotated[float, Meta(gt=0)] = 1e12
    frame_limit: Annotated[int, Meta(ge=1, le=65_536)] = 65_536
    """A stack with this many raw frames, or more, is rejected."""


class LibRules(Section, frozen=True):
    own: tuple[str, ...] = ()
    """If this is empty, no lib is foreign."""
    rename: dict[str, str] = {}


class TrimRules(Section, frozen=True):
    event_loop: Pattern = field(default_factory=Pattern)
    script: Pattern = field(default_factory=Pattern)
    interposed: Pattern = field(default_factory=Pattern)
    script_ends_foreign_tail: bool = False
    engine: Pattern = field(default_factory=Pattern)
    engine_exit: Pattern = field(default_factory=Pattern)
    bridge: tuple[Pattern, ...] = ()


class Rules(Section, frozen=True):
    hangs: HangRules = field(default_factory=HangRules)
    threads: dict[str, Tag] = {}
    libs: LibRules = field(default_factory=LibRules)
    names: NameRules = field(default_factory=NameRules)
    dependencies: Pattern = field(default_factory=Pattern)
    trim: TrimRules = field(default_factory=TrimRules)
    noise: dict[str, Pattern] = {}

    def __post_init__(self) -> None:
        if len(set(self.threads.values())) < len(self.threads):
            raise ValueError("two entries of `threads` have the same tag")
        if self.hangs.min_ms >= self.hangs.below_ms:
            raise ValueError("`hangs.min_ms` must be less than `hangs.below_ms`")

    def tag(self, thread: str) -> str:
        """Return the thread's word in file names: safe on any file system, and no other thread's."""
        if thread in self.threads:
            return self.threads[thread]
        if re.match(_TAG, thread) and thread not in self.threads.values():
            return thread
        slug = "-".join(re.findall("[a-z0-9]+", thread.lower()))[:40] or "thread"
        return f"{slug}-{xxhash.xxh3_64_hexdigest(thread.encode())[:8]}"

    def lib(self, debug_name: str) -> str:
        name = debug_name.removesuffix(".pdb")
        return self.libs.rename.get(name, name)

    def is_own(self, functions: Functions) -> Mask:
        return Pattern(libs=self.libs.own).matches(functions)

    def noise_class_names(self) -> list[str]:
        return [*self.noise, FOREIGN_CLASS]

    def noise_classes(self, functions: Functions) -> Ints:
        """Return each function's first matching class, as a row of `noise_class_names`, or NONE."""
        classes = np.full(len(functions), NONE, np.int16)
        if self.libs.own:
            classes[~Pattern(libs=("", *self.libs.own)).matches(functions)] = len(self.noise)
        for row, pattern in reversed(list(enumerate(self.noise.values()))):
            classes[pattern.matches(functions)] = row
        return classes


def _matching(texts: pa.Array, exact: tuple[str, ...], prefixes: tuple[str, ...], regexes: list[str]) -> Mask:
    found = np.zeros(len(texts), np.bool_)
    if exact:
        found |= numbers(pc.is_in(texts, pa.array(exact, texts.type)))
    # Anchored expressions are far quicker when they stand apart from the others.
    anchored = [*(f"^{re.escape(prefix)}" for prefix in prefixes), *(regex for regex in regexes if regex[0] == "^")]
    for choices in (anchored, [regex for regex in regexes if regex[0] != "^"]):
        if choices:
            found |= numbers(pc.match_substring_regex(texts, "|".join(f"(?:{one})" for one in choices)), null=False)
    return found


def _check_rewrite(regex: str, replacement: str) -> None:
    try:
        pc.replace_substring_regex(pa.array([""]), regex, replacement)
    except pa.ArrowInvalid as error:
        raise ValueError(f"{regex!r} cannot be used ({error}). Write it as RE2 does, with \\1 for a group") from None
