"""The stores that symbols may come from are asked in order."""

import logging
import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO, Protocol

import numpy as np

from hang_assets.errors import HangAssetsError, UnreadableInputError
from hang_assets.settings import is_url
from hang_assets.stacks.columns import Ints
from hang_assets.streams import is_plain, open_content
from hang_assets.symbols.breakpad import Resolved, look_up
from hang_assets.symbols.bucket import SymbolBucket
from hang_assets.symbols.cache import SymbolCache
from hang_assets.symbols.downloads import BadContentError, has_header, unpack
from hang_assets.symbols.module import MAX_MAP_BYTES, MapFile, Module, StoredFile
from hang_assets.workers import Item, Result, map_in_threads

log = logging.getLogger(__name__)

DOWNLOADS_AT_ONCE = 8


class Remote(Protocol):
    def download(self, wanted: StoredFile, into: BinaryIO) -> bool: ...
    def close(self) -> None: ...


class SymbolStores:
    """Threads may share one."""

    def __init__(self, locations: Sequence[str], cache_folder: Path, cache_bytes: int, cores: int) -> None:
        self._cache = SymbolCache(cache_folder, cache_bytes)
        self._stores = [_store(location, cache_folder) for location in locations]
        self._remotes = [store for store in self._stores if not isinstance(store, Path)]
        self._are_down = False
        self._cores = threading.Semaphore(cores)
        self.useful_threads = max(cores, DOWNLOADS_AT_ONCE) if self._remotes else cores
        self._downloads = threading.Semaphore(self.useful_threads)

    def __bool__(self) -> bool:
        return bool(self._stores)

    def close(self) -> None:
        for remote in self._remotes:
            remote.close()
        if self._remotes:
            self._cache.trim()

    def has(self, module: Module, ask_remotes: bool) -> bool:
        """Say whether a store has a file with symbols in it. A store that cannot say has none for now."""
        for store in self._stores if module.is_safe else ():
            is_remote = not isinstance(store, Path)
            if is_remote and (self._are_down or not ask_remotes):
                continue
            try:
                if self._look_up(store, module, np.empty(0, np.int64)):
                    return True
            except HangAssetsError:
                self._are_down |= is_remote  # Each further question would wait out its retries.
        return False

    def resolve(self, module: Module, offsets: Ints, with_places: bool = True) -> Resolved | None:
        """Look the offsets up in the first store that has the module. Return None if none has."""
        answers = (self._look_up(store, module, offsets, with_places) for store in self._stores if module.is_safe)
        return next(filter(None, answers), None)

    def read_first(self, files: Sequence[MapFile], ask_remotes: bool, or_anywhere: bool) -> tuple[str, bytes] | None:
        """Return the name and content of the first file that a store has. Their last parts are all the same.

        With `or_anywhere`, that last part is enough, in any folder of a local store.
        """
        for wanted in (file for file in files if file.is_safe):
            for store in self._stores:
                if isinstance(store, Path):
                    if file := _open_local(store, wanted):
                        return _read_map(file, file.name)
                elif ask_remotes:
                    with tempfile.TemporaryFile(dir=self._cache.ready_folder()) as file:
                        if store.download(wanted, file):
                            return _read_map(file, str(wanted))
        if or_anywhere and files and (path := self._local_maps.get(files[0].path_parts[-1])):
            return _read_map(path.open("rb"), str(path))
        return None

    @cached_property
    def _local_maps(self) -> dict[str, Path]:
        folders = (store for store in reversed(self._stores) if isinstance(store, Path))
        return {path.name: path for folder in folders for path in sorted(folder.rglob("*.map"))}

    def _look_up(self, store: Path | Remote, module: Module, offsets: Ints, places: bool = False) -> Resolved | None:
        if isinstance(store, Path):
            file = self._open_unpacked(store, module)
        else:
            with self._downloads:
                file = self._cache.open(module) or self._cache.add(module, partial(_download_symbols, store, module))
        if not file:
            return None
        with file, self._cores:
            resolved = look_up(file, offsets, places, self._map_on_spare_cores)
        if resolved is None and len(offsets):
            log.warning("The symbol file for %s holds no symbols", module)
        return resolved

    def _open_unpacked(self, store: Path, module: Module) -> BinaryIO | None:
        """Open a folder's symbol file. One that was copied from a server may still be compressed."""
        file = _open_local(store, module)
        if not file or is_plain(os.pread(file.fileno(), 4, 0)):
            return file
        with file, ExitStack() as on_failure:
            unpacked = on_failure.enter_context(tempfile.TemporaryFile(dir=self._cache.ready_folder()))
            try:
                unpack(file, module, unpacked)
            except BadContentError as error:
                raise HangAssetsError(f"{file.name} cannot be read: {error}. Replace or remove it.") from None
            on_failure.pop_all()
        return unpacked

    def _map_on_spare_cores(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Share one file's work among the caller's core and those that no other file is using."""
        spare = 0
        while spare < len(items) - 1 and self._cores.acquire(blocking=False):
            spare += 1
        try:
            return list(map_in_threads(work, items, 1 + spare))
        finally:
            if spare:
                self._cores.release(spare)


def _open_local(store: Path, wanted: StoredFile) -> BinaryIO | None:
    try:
        return store.joinpath(*wanted.path_parts).open("rb")
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        if not store.is_dir():
            raise HangAssetsError(f"The symbol folder {store} is gone. Name another with --symbols.") from None
        return None


def _download_symbols(store: Remote, module: Module, into: BinaryIO) -> bool:
    if not store.download(module, into):
        return False
    if not (is_usable := has_header(into)):
        log.info("The symbol file for %s has a broken header, so it counts as missing.", module)
    return is_usable


def _read_map(file: BinaryIO, name: str) -> tuple[str, bytes]:
    with file:
        file.seek(0)
        try:
            content = open_content(file).read(MAX_MAP_BYTES + 1)
        except UnreadableInputError as error:
            raise HangAssetsError(f"{name} cannot be read: {error}. Replace or remove it.") from None
    if len(content) > MAX_MAP_BYTES:
        raise HangAssetsError(f"{name} is past the size limit of 1 GiB for a map.")
    return name, content


def _store(location: str, scratch: Path) -> Path | Remote:
    if location.lower().startswith(("http://", "https://")):
        from hang_assets.symbols.server import SymbolServer  # Local runs should not pay for importing httpx.

        return SymbolServer(location, scratch)
    return SymbolBucket(location) if is_url(location) else Path(location)
