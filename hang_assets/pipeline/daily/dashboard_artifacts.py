"""`dashboard_artifacts`: the daily files, promoted to the site only as the very bytes that passed their checks."""

import datetime as dt
import shutil
from pathlib import Path

import xxhash

from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.daily.audit import daily_file_to_check, require_passed_audit
from hang_assets.stacks.daily import DAILY_FILE_NAME, current_file_name
from hang_assets.storage.atomic import replacing_file
from hang_assets.storage.locks import locked
from hang_assets.warehouse.records import ArtifactsRecord, write_record
from hang_assets.warehouse.workspace import Dataset


def publish_daily_files(dataset: Dataset, date: dt.date) -> ArtifactsRecord:
    groups, audit = require_passed_audit(dataset, date)
    site = dataset.store.published
    # The format speaks of milliseconds, so other units are checked in it but never published in it.
    names = list(audit.digests) if dataset.unit == "ms" else []
    files = {name: daily_file_to_check(dataset, date, name) for name in names}
    for name, path in files.items():
        if not path.exists() or _digest(path) != audit.digests[name]:
            raise HangAssetsError(f"{name} is not the file that passed the checks. Materialize leaf_groups again.")

    with locked(dataset.store.lock_file("publishing")):
        for name, path in files.items():
            _copy(path, site / name)
        withdrawn = [path for path in site.glob(f"hangs_*_{date:%Y%m%d}.json") if path.name not in files]
        for path in withdrawn:
            path.unlink()
        _update_current(site, {*files, *(path.name for path in withdrawn)})

    record = ArtifactsRecord(groups.fingerprint, {name: (site / name).stat().st_size for name in files})
    write_record(dataset.store.day(record.asset, date), record)
    for name in files:
        (dataset.store.day(groups.asset, date) / name).unlink(missing_ok=True)
    return record


def _update_current(site: Path, changed: set[str]) -> None:
    """Each tag's `current` is its newest published day, whatever order days are published in."""
    published = filter(None, map(DAILY_FILE_NAME.fullmatch, sorted(path.name for path in site.glob("hangs_*"))))
    newest = {match["tag"]: match[0] for match in published}
    for match in filter(None, map(DAILY_FILE_NAME.fullmatch, changed)):
        tag, current = match["tag"], site / current_file_name(match["tag"])
        if tag not in newest:
            current.unlink(missing_ok=True)
        elif match[0] >= newest[tag] or not current.exists():
            _copy(site / newest[tag], current)


def _copy(source: Path, target: Path) -> None:
    with source.open("rb") as content, replacing_file(target) as file:
        shutil.copyfileobj(content, file, 2**20)


def _digest(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()
