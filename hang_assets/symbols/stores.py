"""The places that symbols may come from, asked in order."""

import logging
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO, Protocol

from hang_assets.errors import HangAssetsError
from hang_assets.settings import is_url
from hang_assets.stacks.columns import Ints
from hang_assets.symbols.breakpad import Resolved, look_up
from hang_assets.symbols.bucket import SymbolBucket
from hang_assets.symbols.cache import SymbolCache
from hang_assets.symbols.module import Module

log = logging.getLogger(__name__)

DOWNLOADS_AT_ONCE = 8


class Remote(Protocol):
    def has(self, module: Module) -> bool: ...
    def download(self, module: Module, into: BinaryIO) -> bool: ...
    def close(self) -> None: ...


class SymbolStores:
    """Threads may share one."""

    def __init__(self, locations: Sequence[str], cache_folder: Path, cache_bytes: int, cores: int) -> None:
        self._cache = SymbolCache(cache_folder, cache_bytes)
        self._stores = [_store(location, cache_folder) for location in locations]
        self._remotes = [store for store in self._stores if not isinstance(store, Path)]
        self._cores = threading.Semaphore(cores)
        self.useful_threads = max(cores, DOWNLOADS_AT_ONCE) if self._remotes else cores

    def close(self) -> None:
        for remote in self._remotes:
            remote.close()
        if self._remotes:
            self._cache.trim()

    def has(self, module: Module, ask_remotes: bool) -> bool:
        return module.is_safe and any(
            store.joinpath(*module.path_parts).is_file()
            if isinstance(store, Path)
            else ask_remotes and store.has(module)
            for store in self._stores
        )

    def resolve(self, module: Module, offsets: Ints, with_places: bool = True) -> Resolved | None:
        """Look the offsets up in the first store that has the module. Return None if none has."""
        for store in self._stores if module.is_safe else ():
            if file := self._open(store, module):
                with file, self._cores:
                    resolved = look_up(file, offsets, with_places)
                if resolved is not None:
                    return resolved
                log.warning("The symbol file for %s holds no symbols", module)
        return None

    def _open(self, store: Path | Remote, module: Module) -> BinaryIO | None:
        if not isinstance(store, Path):
            return self._cache.open(module) or self._cache.add(module, partial(store.download, module))
        try:
            return store.joinpath(*module.path_parts).open("rb")
        except (FileNotFoundError, NotADirectoryError):
            if not store.is_dir():
                raise HangAssetsError(f"The symbol folder {store} is gone. Name another with --symbols.") from None
            return None


def _store(location: str, scratch: Path) -> Path | Remote:
    if location.lower().startswith(("http://", "https://")):
        from hang_assets.symbols.server import SymbolServer  # Local runs should not pay for importing httpx.

        return SymbolServer(location, scratch)
    return SymbolBucket(location) if is_url(location) else Path(location)
