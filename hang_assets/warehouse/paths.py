"""Name every path under `--out`. Only tables and the site name their own files, inside these folders."""

import datetime as dt
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from hang_assets.settings import DEFAULT_DATASET
from hang_assets.stacks.daily import current_file_name, daily_file_name

LOG_TABLE = "log"
_HEX_ID = "[0-9a-f]" * 16


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def site(self) -> Path:
        return self.root / "site"

    @cached_property
    def warehouse(self) -> Path:
        return self.root / "warehouse"

    @property
    def page_file(self) -> Path:
        return self.site / "index.html"

    @property
    def dashboard(self) -> Path:
        """This holds the page's data, with a folder for each dataset."""
        return self.site / "dashboard"

    @property
    def datasets_file(self) -> Path:
        return self.dashboard / "datasets.json"

    def dashboard_names(self) -> list[str]:
        """List the datasets that the page has an index of."""
        return [path.name for path in self.dashboard.glob("*") if DatasetStore(self, path.name).index_file.exists()]

    @property
    def demo_samples(self) -> Path:
        return self.root / "samples"

    @property
    def symbol_cache(self) -> Path:
        return self.root / "cache" / "symbols"

    @property
    def dagster_home(self) -> Path:
        return self.root / "dagster"

    @property
    def format_file(self) -> Path:
        return self.warehouse / "format.json"

    @property
    def client_key_file(self) -> Path:
        return self.warehouse / "client.key"

    @property
    def upload_token_file(self) -> Path:
        return self.warehouse / "upload-token.sha256"

    @property
    def settings_file(self) -> Path:
        return self.warehouse / "settings.json"

    def dataset_names(self) -> list[str]:
        """List the datasets that have a folder, whether or not the settings name them."""
        return sorted(path.name for path in self.warehouse.glob("[a-z]*") if path.is_dir())

    def lock_file(self, name: str) -> Path:
        return self.warehouse / ".locks" / f"{name}.lock"


@dataclass(frozen=True)
class DagsterHome:
    """The databases have the names that Dagster itself gives them."""

    root: Path

    @property
    def config_file(self) -> Path:
        return self.root / "dagster.yaml"

    @property
    def runs_database(self) -> Path:
        return self.root / "history" / "runs.db"

    @property
    def events_database(self) -> Path:
        return self.root / "history" / "runs" / "index.db"

    @property
    def schedules_database(self) -> Path:
        return self.root / "schedules" / "schedules.db"


@dataclass(frozen=True)
class DatasetStore:
    store: Store
    name: str

    @cached_property
    def root(self) -> Path:
        return self.store.warehouse / self.name

    @property
    def published(self) -> Path:
        """Mozilla's dashboards read this folder."""
        data = self.store.site / "data"
        return data if self.name == DEFAULT_DATASET else data / self.name

    @property
    def dashboard(self) -> Path:
        return self.store.dashboard / self.name

    def dashboard_folder(self, name: str) -> Path:
        return self.dashboard / name

    @property
    def index_file(self) -> Path:
        return self.dashboard / "index.json"

    @property
    def manifest_file(self) -> Path:
        return self.root / "manifest.json"

    @property
    def input_log_file(self) -> Path:
        return self.root / "inputs.json"

    @property
    def forgetting_file(self) -> Path:
        return self.root / "forgetting.json"

    @property
    def rules_file(self) -> Path:
        return self.root / "rules.json"

    @property
    def uploads(self) -> Path:
        return self.root / "uploads"

    @property
    def uploaded_ping_kind_file(self) -> Path:
        return self.root / "uploaded-ping-kind"

    def segment_file(self, name: str) -> Path:
        return self.uploads / name

    @property
    def ingested(self) -> Path:
        return self.root / "ingested"

    @property
    def ping_keys(self) -> Path:
        return self.root / "ping_keys"

    @property
    def quarantine(self) -> Path:
        return self.root / "quarantine"

    @property
    def findings(self) -> Path:
        return self.root / "findings"

    @property
    def findings_file(self) -> Path:
        return self.findings / "findings.json"

    @property
    def replay_file(self) -> Path:
        return self.findings / "replay.json"

    @property
    def exposures_file(self) -> Path:
        return self.findings / "exposures.json"

    @property
    def finding_ids_file(self) -> Path:
        return self.findings / "ids.json"

    @property
    def bugs_file(self) -> Path:
        return self.findings / "bugs.json"

    @property
    def bugzilla_file(self) -> Path:
        return self.findings / "bugzilla.json"

    @property
    def bugzilla_fault_file(self) -> Path:
        return self.findings / "bugzilla_fault.json"

    @property
    def suspects_file(self) -> Path:
        """It is kept apart from the findings, since it cannot be derived again once the clone is gone."""
        return self.root / "suspects.json"

    @property
    def alerts_file(self) -> Path:
        return self.root / "alerts.json"

    @property
    def damaged_alerts_file(self) -> Path:
        return self.root / "alerts.damaged.json"

    @property
    def rollups(self) -> Path:
        return self.root / "rollups"

    @property
    def expects_new_days_file(self) -> Path:
        return self.root / LOG_TABLE / "expects-new-days"

    def rollup_record_file(self, asset: str) -> Path:
        return self.rollups / f"{asset}.json"

    def log_file(self, scope: dt.date | str) -> Path:
        if isinstance(scope, dt.date):
            return self.day(LOG_TABLE, scope) / "log.json"
        return self.root / LOG_TABLE / f"{scope}.json"

    def audit_file(self, date: dt.date) -> Path:
        return self.day("leaf_groups", date) / "audit.json"

    def staged_file(self, date: dt.date, name: str) -> Path:
        return self.day("leaf_groups", date) / name

    def new_symbols_file(self, date: dt.date) -> Path:
        return self.day("processed_profile", date) / "new-symbols"

    def published_file(self, name: str) -> Path:
        return self.published / name

    def daily_files(self, date: dt.date) -> list[Path]:
        return sorted(self.published.glob(daily_file_name("*", date)))

    def timeseries_file(self, tag: str) -> Path:
        return self.published / f"hangs_timeseries_{tag}.json"

    def timeseries_files(self) -> list[Path]:
        return list(self.published.glob(self.timeseries_file("*").name))

    def current_files(self) -> list[Path]:
        return list(self.published.glob(current_file_name("*")))

    def published_files(self) -> list[Path]:
        """List the dataset's own files and their drafts. Other datasets' folders may stand beside them."""
        return list(self.published.glob("*hangs_*.json*"))

    def tag_sums_file(self, date: dt.date) -> Path:
        return self.findings / "tags" / f"{date}.json"

    def quarantine_file(self, source: int) -> Path:
        return self.quarantine / f"{source:016x}.jsonl"

    def quarantine_draft(self, source: int) -> Path:
        return self.quarantine / f".{source:016x}.reading"

    def quarantine_files(self) -> list[Path]:
        return sorted(self.quarantine.glob(f"{_HEX_ID}.jsonl"))

    def key_file(self, name: str) -> Path:
        return self.ping_keys / f"{name}.npy"

    def day(self, table: str, date: dt.date) -> Path:
        """The name is in Hive's style, so that DuckDB and pandas get the date as a column."""
        return self.root.joinpath(table, f"build_date={date}")

    def days(self, table: str) -> list[dt.date]:
        folders = (self.root / table).glob("build_date=????-??-??")
        return sorted(dt.date.fromisoformat(folder.name[-10:]) for folder in folders)

    def drafts(self, date: dt.date) -> list[Path]:
        """List the folders that a killed step of this day left half written."""
        return list(self.root.glob(f"*/.build_date={date}.*"))

    def part_file(self, date: dt.date, part: str, table: str) -> Path:
        return self.day(self.ingested.name, date) / f"{part}.{table}.parquet"

    def retired_part_file(self, date: dt.date, part: str) -> Path:
        """This marks a part that no longer counts, until it is deleted."""
        return self.day(self.ingested.name, date) / f"{part}.retired"

    def part_names(self, date: dt.date) -> list[str]:
        files = self.day(self.ingested.name, date).glob(f"{_HEX_ID}.*.parquet")
        return sorted({file.name.partition(".")[0] for file in files})

    def lock_file(self, name: str) -> Path:
        return self.store.lock_file(f"{self.name}.{name}")


def record_file(day: Path) -> Path:
    return day / "record.json"


def thread_folder(day: Path, tag: str) -> Path:
    return day / f"thread={tag}"
