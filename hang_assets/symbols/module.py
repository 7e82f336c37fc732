"""A binary, as symbol stores name it."""

import re
from typing import NamedTuple

MAX_SYMBOL_FILE_BYTES = 8 * 2**30
"""Firefox's largest is about 1 GB."""

_UNSAFE = re.compile(r"[/\\:\x00-\x1f\x7f]|\.\.|\A\.?\Z")
_MAX_NAME_BYTES = 240


class Module(NamedTuple):
    debug_name: str
    debug_id: str

    @property
    def is_safe(self) -> bool:
        """Both parts come from pings, and go into paths and URLs."""
        return not any(_UNSAFE.search(part) or len(part.encode()) > _MAX_NAME_BYTES for part in self)

    @property
    def path_parts(self) -> tuple[str, str, str]:
        return self.debug_name, self.debug_id, self.debug_name.removesuffix(".pdb") + ".sym"

    def __str__(self) -> str:
        return f"{self.debug_name}/{self.debug_id}"
