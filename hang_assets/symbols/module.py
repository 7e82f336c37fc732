"""A symbol store is asked for these kinds of file."""

import re
from typing import NamedTuple

MAX_SYMBOL_FILE_BYTES = 8 * 2**30
"""Firefox's largest is about 1 GB."""

MAX_MAP_BYTES = 2**30
"""A map is read whole into memory."""

_UNSAFE = re.compile(r"[/\\:\x00-\x1f\x7f]|\.\.|\A\.?\Z")
_MAX_NAME_BYTES = 240


class Module(NamedTuple):
    """Symbol stores know a binary by these two names."""

    debug_name: str
    debug_id: str

    @property
    def is_safe(self) -> bool:
        return _are_safe(self)

    @property
    def path_parts(self) -> tuple[str, str, str]:
        return self.debug_name, self.debug_id, self.debug_name.removesuffix(".pdb") + ".sym"

    def __str__(self) -> str:
        return f"{self.debug_name}/{self.debug_id}"


class MapFile(NamedTuple):
    """A source map or a ProGuard mapping is known by its path in a store."""

    path_parts: tuple[str, ...]

    @property
    def is_safe(self) -> bool:
        # Next.js has files such as `[...slug].js`, and two dots climb only when they stand alone.
        return _are_safe(tuple(part.replace("[...", "[") for part in self.path_parts))

    def __str__(self) -> str:
        return "/".join(self.path_parts)


StoredFile = Module | MapFile


def _are_safe(parts: tuple[str, ...]) -> bool:
    """The parts come from recordings, and go into paths and URLs."""
    return not any(_UNSAFE.search(part) or len(part.encode()) > _MAX_NAME_BYTES for part in parts)
