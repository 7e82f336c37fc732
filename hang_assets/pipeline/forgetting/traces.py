"""Clear what was derived from forgotten recordings. Each function may be run again after a kill."""

import datetime as dt
import shutil

import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.alerts.events import Event, regression_key
from hang_assets.alerts.ledger import read_ledger
from hang_assets.errors import DamagedFileError
from hang_assets.pipeline.forgetting.removal import Forgetting
from hang_assets.pipeline.ingestion.catalog import Catalog
from hang_assets.pipeline.ingestion.repair import restore_index
from hang_assets.sources.merging import without_unused_text
from hang_assets.storage.atomic import remove_folder
from hang_assets.storage.files import read_derived_json, write_json
from hang_assets.storage.locations import location_id
from hang_assets.storage.locks import locked
from hang_assets.warehouse.history import read_findings
from hang_assets.warehouse.ingested.manifest import Manifest
from hang_assets.warehouse.paths import DatasetStore
from hang_assets.warehouse.records import remove_day
from hang_assets.warehouse.run_log import scope_lock
from hang_assets.warehouse.setting_layers import read_remembered, write_settings
from hang_assets.warehouse.tables import INGESTED_FRAMES, SYMBOLS
from hang_assets.warehouse.workspace import Dataset


def remove_results(dataset: Dataset, note: Forgetting) -> None:
    """Remove the touched days' results, and what spans the days. The next build makes again whatever still holds."""
    store = dataset.store
    with locked(store.lock_file("ingestion")):
        catalog = Catalog(store, workers=1)
        restore_index(catalog)
        catalog.save()
        for date in sorted(note.dates):
            with scope_lock(store, date):
                remove_day(store, date, keep_symbols=date in catalog.manifest.days)
                _prune_symbols(store, catalog.manifest, date)
                for draft in store.drafts(date):
                    shutil.rmtree(draft)
        catalog.sweep(at_once=True)
    with scope_lock(store, "rollups"):
        # The findings themselves stay until they are replaced, since their ids must not change.
        for path in (store.replay_file, store.bugs_file, *store.rollups.glob("*")):
            path.unlink(missing_ok=True)


def remove_alerts(dataset: Dataset, note: Forgetting) -> None:
    """Drop the alerts about the touched days and files, and about regressions that the findings no longer have."""
    store = dataset.store
    findings = {regression_key(finding.id) for finding in read_findings(dataset)}

    def stays(event: Event) -> bool:
        if event.kind == "regression":
            return event.key in findings
        return location_id(event.name) not in note.sources if event.kind == "input" else event.date not in note.dates

    with locked(store.lock_file("alerts")):
        store.damaged_alerts_file.unlink(missing_ok=True)
        if store.alerts_file.exists():
            ledger = read_ledger(store)
            ledger.open = {key: event for key, event in ledger.open.items() if stays(event)}
            ledger.log = list(filter(stays, ledger.log))
            for outbox in ledger.outboxes.values():
                outbox.events = list(filter(stays, outbox.events))
            write_json(store.alerts_file, ledger)


def remove_dataset(dataset: Dataset) -> None:
    """Remove all else of an emptied dataset. One that a settings file names keeps the list of files not to read."""
    store, shared = dataset.store, dataset.workspace.store
    with locked(store.lock_file("publishing")):
        for path in store.published_files():
            path.unlink()
        if store.published.exists() and not any(store.published.iterdir()):
            store.published.rmdir()
    with locked(store.lock_file("site")), locked(shared.lock_file("site")):
        if names := read_derived_json(shared.datasets_file, list[str]):
            write_json(shared.datasets_file, [name for name in names if name != dataset.name])
        remove_folder(store.dashboard)
    with locked(store.lock_file("ingestion")), locked(shared.lock_file("store")):
        for path in set(store.root.iterdir()) - {store.manifest_file, store.input_log_file, store.forgetting_file}:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
        remembered = read_remembered(shared, has_other_settings=True)
        remembered.flags["datasets"].pop(dataset.name, None)
        is_configured = dataset.name in remembered.file["datasets"] | (dataset.workspace.file or {}).get("datasets", {})
        if is_configured:
            store.forgetting_file.unlink()
        else:
            remove_folder(store.root)
        write_settings(shared, remembered)


def _prune_symbols(store: DatasetStore, manifest: Manifest, date: dt.date) -> None:
    """Keep the answers for the addresses that the day still has, since their symbol files may be gone."""
    folder = store.day(SYMBOLS.name, date)
    try:
        symbols = SYMBOLS.read(folder)
    except (FileNotFoundError, DamagedFileError):
        remove_folder(folder)
        return
    frames = [INGESTED_FRAMES.read_part(store, date, part.name) for part in manifest.days[date]]
    used = pa.concat_arrays([_addresses(table["module"], table) for table in frames])
    kept = pc.is_in(_addresses(symbols["debug_name"], symbols), used)
    SYMBOLS.write(folder, without_unused_text(symbols.filter(kept)))


def _addresses(modules: pa.ChunkedArray, table: pa.Table) -> pa.Array:
    columns = (column.cast(pa.string()) for column in (modules, table["debug_id"], table["offset"]))
    return pc.binary_join_element_wise(*columns, "/").combine_chunks()
