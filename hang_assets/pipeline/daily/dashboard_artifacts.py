"""`dashboard_artifacts`: the daily files, promoted to the site only as the very bytes that passed their checks."""

import datetime as dt
from pathlib import Path

import xxhash

from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.daily.audit import daily_file_to_check, require_passed_audit
from hang_assets.storage.atomic import copy_files, replacing_folder
from hang_assets.storage.files import map_file
from hang_assets.storage.locks import locked
from hang_assets.warehouse.records import ArtifactsRecord, write_record
from hang_assets.warehouse.workspace import Dataset
from hang_assets.workers import map_in_threads


def publish_daily_files(dataset: Dataset, date: dt.date) -> ArtifactsRecord:
    groups, audit = require_passed_audit(dataset, date)
    store = dataset.store
    # The format speaks of milliseconds, so other units are checked in it but never published in it.
    names = list(audit.digests) if dataset.unit == "ms" else []
    files = {name: daily_file_to_check(dataset, date, name) for name in names}
    workers = dataset.workspace.workers
    for name, digest in zip(files, map_in_threads(_digest, files.values(), workers), strict=True):
        if digest != audit.digests[name]:
            raise HangAssetsError(f"{name} is not the file that passed the checks. Materialize leaf_groups again.")

    published = [store.published_file(name) for name in files]
    with locked(store.lock_file("publishing")):
        copy_files(dict(zip(published, files.values(), strict=True)), workers)
        for path in set(store.daily_files(date)).difference(published):
            path.unlink()

    record = ArtifactsRecord(built_from=groups.built_from)
    with replacing_folder(store.day(record.asset, date)) as folder:
        write_record(folder, record, elsewhere=published)
    for name in files:
        store.staged_file(date, name).unlink(missing_ok=True)
    return record


def _digest(path: Path) -> str | None:
    return xxhash.xxh3_128_hexdigest(map_file(path)) if path.exists() else None
