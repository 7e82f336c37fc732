"""What a rules file may say, and how it is matched against a table of functions."""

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
    """Matches a function when any one entry does. Entries are plain, case-sensitive text."""

    names: tuple[str, ...] = ()
    prefixes: tuple[Fragment, ...] = ()
    contains: tuple[Fragment, ...] = ()
    libs: tuple[str, ...] = ()
    lib_prefixes: tuple[Fragment, ...] = ()

    def matches(self, functions: Functions) -> Mask:
        found = _matching(functions.names, self.names, self.prefixes, self.contains)
        return found | _matching(functions.libs, self.libs, self.lib_prefixes, ())


class HangRules(Section, frozen=True):
    min_ms: Annotated[float, Meta(ge=0)] = 0
    below_ms: Annotated[float, Meta(gt=0)] = 1e12
    frame_limit: Annotated[int, Meta(ge=1, le=65_536)] = 65_536
    """A stack with this many raw frames, or more, is rejected."""


class LibRules(Section, frozen=True):
    own: tuple[str, ...] = ()
    """With none, no lib is foreign."""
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
    trim: TrimRules = field(default_factory=TrimRules)
    noise: dict[str, Pattern] = {}

    def __post_init__(self) -> None:
        if len(set(self.threads.values())) < len(self.threads):
            raise ValueError("two entries of `threads` have the same tag")
        if self.hangs.min_ms >= self.hangs.below_ms:
            raise ValueError("`hangs.min_ms` must be less than `hangs.below_ms`")

    def tag(self, thread: str) -> str:
        """The thread's word in file names: safe on any file system, and no other thread's."""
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
        """Each function's first matching class, as a row of `noise_class_names`; NONE when it is meaningful."""
        classes = np.full(len(functions), NONE, np.int16)
        if self.libs.own:
            classes[~Pattern(libs=("", *self.libs.own)).matches(functions)] = len(self.noise)
        for row, pattern in reversed(list(enumerate(self.noise.values()))):
            classes[pattern.matches(functions)] = row
        return classes


def _matching(texts: pa.Array, exact: tuple[str, ...], prefixes: tuple[str, ...], parts: tuple[str, ...]) -> Mask:
    found = np.zeros(len(texts), np.bool_)
    if exact:
        found |= numbers(pc.is_in(texts, pa.array(exact, texts.type)))
    for anchor, fragments in (("^", prefixes), ("", parts)):
        if fragments:
            found |= numbers(pc.match_substring_regex(texts, f"{anchor}(?:{'|'.join(map(re.escape, fragments))})"))
    return found
