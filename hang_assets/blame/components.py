"""Find a source file's Bugzilla component in Mozilla's `components-normalized.json`."""

import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from hang_assets.errors import UnreadableInputError, UsageError
from hang_assets.history.reporting.attribution import Component
from hang_assets.streams import open_content

_PLUMBING = (
    "mfbt/",
    "mozglue/",
    "memory/",
    "xpcom/threads/",
    "xpcom/ds/",
    "xpcom/string/",
    "ipc/glue/",
    "ipc/chromium/",
)
"""Nearly every stack passes through these folders, so they say nothing of whose bug it is."""
_FRAMES = 8


class Components(Struct):
    components: dict[str, tuple[str, str]]
    paths: dict[str, Any]
    """These are nested folders, in which a file is the id of its component."""

    def of_stack(self, files: Sequence[str | None]) -> Component | None:
        """Choose by the first file, which is the function's own, or else by the commonest among its nearest callers."""
        found = [self._of_file(file) if file and not file.startswith(_PLUMBING) else None for file in files[:_FRAMES]]
        if not any(found):
            return None
        return found[0] or statistics.mode(filter(None, found))

    def _of_file(self, file: str) -> Component | None:
        entry: Any = self.paths
        for name in file.split("/"):
            entry = entry.get(name) if isinstance(entry, dict) else None
        names = None if isinstance(entry, dict) else self.components.get(str(entry))
        return Component(*names) if names else None


def read_components(path: str) -> Components:
    try:
        with Path(path).open("rb") as file:
            return msgspec.json.decode(open_content(file).read(), type=Components)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, UnreadableInputError, RecursionError) as error:
        raise UsageError(f"{path} is not Mozilla's components-normalized.json: {error}.") from None
