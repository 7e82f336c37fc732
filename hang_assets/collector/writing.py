"""Uploads are flushed to the disk before they are acknowledged.

Whatever arrives during one flush shares the next, so a slow disk delays uploads but does not limit their rate.
"""

import asyncio
import errno
import os
import shutil

from hang_assets.collector.limits import MIN_FREE_BYTES
from hang_assets.warehouse.ingested.segments import SegmentWriter
from hang_assets.warehouse.paths import DatasetStore, Store

Lines = dict[str, bytes]
"""These are the lines to append to each dataset's segment."""


class Writer:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._segments: dict[str, SegmentWriter] = {}
        self._waiting: list[Lines] = []
        self._next_flush: asyncio.Task[dict[str, OSError]] | None = None
        self._flushing = asyncio.Lock()

    async def write(self, lines: Lines) -> None:
        """Return once the lines are on the disk, or raise OSError."""
        self._waiting.append(lines)
        self._next_flush = self._next_flush or asyncio.create_task(self._flush())
        errors = await asyncio.shield(self._next_flush)
        if failed := errors.keys() & lines.keys():
            raise errors[failed.pop()]

    async def _flush(self) -> dict[str, OSError]:
        async with self._flushing:
            waiting, self._waiting, self._next_flush = self._waiting, [], None
            return await asyncio.to_thread(self._append, waiting)

    def _append(self, waiting: list[Lines]) -> dict[str, OSError]:
        errors = {}
        for dataset in {dataset for lines in waiting for dataset in lines}:
            if dataset not in self._segments:
                self._segments[dataset] = SegmentWriter(DatasetStore(self._store, dataset))
            try:
                # The last of the disk is left to the runs that count the segments and delete them.
                if shutil.disk_usage(self._store.warehouse).free < MIN_FREE_BYTES:
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                self._segments[dataset].append(b"".join(lines.get(dataset, b"") for lines in waiting))
            except OSError as error:
                errors[dataset] = error
        return errors
