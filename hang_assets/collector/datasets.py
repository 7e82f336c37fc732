"""The collector may write only to datasets that have no other source. It adds those that are new to the settings."""

import threading
import time
from http import HTTPStatus
from pathlib import Path

import msgspec

from hang_assets.collector.limits import MAX_DATASETS, RefusedError, bad_request
from hang_assets.settings import DATASET_NAME_RULE, DatasetName, DatasetSettings, UploadKind
from hang_assets.sources.kinds import SourceKind
from hang_assets.storage.atomic import replace_file
from hang_assets.warehouse.paths import DatasetStore
from hang_assets.warehouse.workspace import open_workspace

_REREAD_SECONDS = 2


def check_name(name: str) -> None:
    try:
        msgspec.convert(name, DatasetName)
    except msgspec.ValidationError:
        raise bad_request(DATASET_NAME_RULE) from None


class Datasets:
    """The settings are read again every moment, so that an edit to them or a `forget` needs no restart."""

    def __init__(self, out: Path | None, config: Path | None) -> None:
        self._workspace = open_workspace(out, config)
        self.store = self._workspace.store
        self._config = config
        self._read_at = time.monotonic()
        self._lock = threading.RLock()

    def settings(self, name: str) -> DatasetSettings:
        """Return what uploads to the dataset are read with, or refuse them."""
        check_name(name)
        store = DatasetStore(self.store, name)
        with self._lock:
            if time.monotonic() - self._read_at > _REREAD_SECONDS or not store.root.exists():
                self._read()
            datasets = self._workspace.settings.datasets
        settings = datasets.get(name, DatasetSettings())
        if settings.has_other_source or (
            not settings.uploads and store.ingested.exists() and not store.uploads.exists()
        ):
            raise RefusedError(HTTPStatus.CONFLICT, f"{name} is fed from elsewhere. Give the uploads another dataset")
        if not settings.uploads and sum(bool(other.uploads) for other in datasets.values()) >= MAX_DATASETS:
            raise RefusedError(HTTPStatus.CONFLICT, f"{MAX_DATASETS} datasets take uploads already, which is the limit")
        return settings

    def admit(self, name: str, kind: UploadKind, measure: str | None = None) -> None:
        """Refuse an upload that is unlike the dataset's others. The first one settles what the dataset holds."""
        with self._lock:
            settings = self.settings(name)
            if not settings.uploads or (measure and settings.uploads == kind and not settings.measure):
                keys = {"uploads": kind, **({"measure": measure} if measure and not settings.measure else {})}
                open_workspace(self.store.root, self._config, datasets={name: keys}, unattended=True).remember()
                self._read()
            elif settings.uploads != kind or (measure and measure != settings.measure):
                held = settings.uploads + (f" of {settings.measure}" if settings.measure else "")
                raise RefusedError(HTTPStatus.CONFLICT, f"{name} holds {held}. Give this upload another dataset")
            else:
                DatasetStore(self.store, name).root.mkdir(exist_ok=True)

    def admit_pings(self, name: str, kind: SourceKind) -> None:
        """Keep Firefox's pings and hang reports apart, since a dataset holds one measure."""
        file = DatasetStore(self.store, name).uploaded_ping_kind_file
        with self._lock:
            if not file.exists():
                replace_file(file, kind.encode())
            elif file.read_bytes() != kind.encode():
                held = "Firefox's pings" if kind == "reports" else "hang reports"
                raise RefusedError(HTTPStatus.CONFLICT, f"{name} holds {held}. Give this upload another dataset")

    def _read(self) -> None:
        self._workspace = open_workspace(self.store.root, self._config, unattended=True)
        self._read_at = time.monotonic()
