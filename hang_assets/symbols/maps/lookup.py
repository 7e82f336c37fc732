"""Find the map that a frame needs in the symbol stores, and hand it to its reader."""

import logging
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from hang_assets.errors import HangAssetsError, MissingExtraError
from hang_assets.stacks.identity import redact
from hang_assets.stacks.identity.paths import has_content_hash
from hang_assets.symbols.maps.frames import JVM_FRAME, Chain, Position
from hang_assets.symbols.module import MapFile, Module
from hang_assets.symbols.stores import SymbolStores

log = logging.getLogger(__name__)

_MAPPING = "mapping.txt"
_MOST_FOLDERS = 8
_MINIFIED_COLUMN = 160
"""Nobody starts a function so far to the right by hand."""
_MINIFIED_METHOD = re.compile(r"(?:^|[./$])[a-z]{1,2}\d?\.[a-z]{1,2}\d?(?![\w.$/])")
_LETTERS = r"#?(?:[\w$]{1,2}|(?![a-z]{3})[\w$]{3})"
_MINIFIED_FUNCTION = re.compile(rf"^(?:{_LETTERS}\.)*{_LETTERS}(?= )")
_MINIFIED_OWNER = re.compile(rf"^(?:{_LETTERS}\.)+")


class WantedMap(NamedTuple):
    script: str
    """This is "" for the one mapping of a JVM application."""
    release: str

    @property
    def file(self) -> str:
        return f"{self.script}.map" if self.script else _MAPPING

    @property
    def path(self) -> str:
        """This is the longest of the paths that it may have in a store."""
        return f"{self.release}/{self.file}".lstrip("/")

    def is_needed_for(self, frames: Sequence[Position]) -> bool:
        """Say whether the frames look minified, so that their names are worth nothing without the map."""
        if self.script:
            return "node_modules/" not in self.script and any(frame.column > _MINIFIED_COLUMN for frame in frames)
        return any(_MINIFIED_METHOD.search(frame.name) for frame in frames)

    def find(self, stores: SymbolStores, ask_remotes: bool) -> tuple[str, bytes] | None:
        """Return the name and content of the file whose path says most about this script and release."""
        *folders, name = self.file.split("/")
        # An `index.js.map` at the top of a store is the application's, and not some dependency's.
        fewest = folders[::-1].index("node_modules") + 1 if "node_modules" in folders else 0
        tails = [folders[len(folders) - n :] for n in range(min(len(folders), _MOST_FOLDERS), fewest - 1, -1)]
        heads = [[self.release], [f"release={self.release}"], []] if self.release else [[]]
        files = [MapFile((*head, *tail, name)) for head in heads for tail in tails]
        return stores.read_first(files, ask_remotes, or_anywhere=has_content_hash(self.script))


def has_appeared(stores: SymbolStores, name: str, version: str, ask_remotes: bool) -> bool:
    """Ask again for what a day lists as missing: a module and its debug id, or a map and its release."""
    if name != _MAPPING and not name.endswith(".map"):
        return stores.has(Module(name, version), ask_remotes)
    wanted = WantedMap("" if name == _MAPPING else name.removesuffix(".map"), version)
    try:
        return wanted.find(stores, ask_remotes) is not None
    except HangAssetsError:
        return False  # A store that cannot say does not have it for now.


def without_map(name: str) -> str:
    """Mark the letters that a minifier chose for a script's function, since the next build gives them to another."""
    return _MINIFIED_OWNER.sub("", _MINIFIED_FUNCTION.sub(r"(minified \g<0>)", name))


def map_for(frame: Position, release: str) -> WantedMap | None:
    if frame.line and frame.column and "/" in (path := frame.file.replace("\\", "/")) and not path.startswith("node:"):
        path = unquote(re.sub(r"^[a-z][\w+.-]*://[^/]*", "", redact(path)))
        return WantedMap(path.lstrip("/"), release)
    return WantedMap("", release) if JVM_FRAME.fullmatch(frame.name) else None


def unminify(
    wanted: WantedMap, frames: Sequence[Position], stores: SymbolStores, was_absent: bool = False
) -> list[Chain] | None:
    """Return None if no store has the map. If it is of another build, each chain is empty."""
    try:
        # A server is not asked about every plain script.
        found = wanted.find(stores, ask_remotes=wanted.is_needed_for(frames))
    except HangAssetsError:
        # These same stores had no such map when the day was last built, and that answer stands.
        if was_absent:
            return None
        raise
    if not found:
        return None
    name, content = found
    try:
        from symbolic.exceptions import SymbolicError

        from hang_assets.symbols.maps.javascript import apply_source_map
        from hang_assets.symbols.maps.proguard import apply_mapping
    except ImportError:
        raise MissingExtraError(f"Reading {name}", "maps") from None
    if not wanted.script and not re.search(rb"(?m)^\S+ -> \S+:\s*$", content):
        raise HangAssetsError(f"{name} is not a ProGuard or R8 mapping: it maps no class. Replace or remove it.")
    try:
        chains = (apply_source_map if wanted.script else apply_mapping)(content, frames)
    except SymbolicError as error:
        raise HangAssetsError(f"{name} cannot be read: {str(error).splitlines()[0]}. Replace or remove it.") from None
    if chains is None:
        log.warning("%s is not of the build that was recorded, so it is not used.", name)
    return chains or [[] for _ in frames]
