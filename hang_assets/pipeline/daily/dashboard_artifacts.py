"""`dashboard_artifacts`: the daily files, promoted to the site only as the very bytes that passed their checks."""

import datetime as dt
from pathlib import Path

import xxhash

from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.daily.audit import daily_file_to_check, require_passed_audit
from hang_assets.storage.atomic import copy_file, replacing_folder
from hang_assets.storage.locks import locked
from hang_assets.warehouse.records import ArtifactsRecord, write_record
from hang_assets.warehouse.workspace import Dataset


def publish_daily_files(dataset: Dataset, date: dt.date) -> ArtifactsRecord:
    groups, audit = require_passed_audit(dataset, date)
    store = dataset.store
    # The format speaks of milliseconds, so other units are checked in it but never published in it.
    names = list(audit.digests) if dataset.unit == "ms" else []
    files = {name: daily_file_to_check(dataset, date, name) for name in names}
    for name, path in files.items():
        if not path.exists() or _digest(path) != audit.digests[name]:
            raise HangAssetsError(f"{name} is not the file that passed the checks. Materialize leaf_groups again.")

    published = [store.published_file(name) for name in files]
    with locked(store.lock_file("publishing")):
        for source, target in zip(files.values(), published, strict=True):
            copy_file(source, target)
        for path in set(store.daily_files(date)).difference(published):
            path.unlink()

    record = ArtifactsRecord(built_from=groups.built_from)
    with replacing_folder(store.day(record.asset, date)) as folder:
        write_record(folder, record, elsewhere=published)
    for name in files:
        store.staged_file(date, name).unlink(missing_ok=True)
    return record


def _digest(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
