"""The log lists the files that were read. It only saves reading them again: a ping counts once even without it."""

import datetime as dt

import msgspec
from msgspec import Struct

from hang_assets.sources.kinds import SourceKind
from hang_assets.storage.atomic import replace_file
from hang_assets.storage.files import read_derived_json
from hang_assets.warehouse.paths import DatasetStore


class Checkpoint(Struct, frozen=True):
    """A file of lines that still starts with the same `size` bytes is read on from here."""

    size: int
    checksum: int
    next_line: int
    """The lines that start at this byte or later have yet to be read. A last one that was cut off is among them."""
    lines: int = 0
    """So many lines start before that byte."""


class ReadFile(Struct, omit_defaults=True):
    """It describes the last reading of one file, or of a query that stands for one."""

    location: str
    kind: SourceKind
    stamp: str
    digest: int = 0
    """It is the sum of its pings' versions, modulo 2**64. Of a profile, that is its key."""
    days: list[dt.date] = []
    duplicates: dict[dt.date, int] = {}
    root: str = ""
    folder_labels: dict[str, str] = {}
    flag_labels: dict[str, str] = {}
    content: int = 0
    """It is a hash of a profile's bytes alone."""
    recorded: dt.datetime | None = None
    """A profile may state this time."""
    read_again_on: dt.date | None = None
    """From this day on, a ping that was quarantined as from the future will count."""
    sample_fraction: float | None = None
    """A query has read this share of its partition."""
    checkpoint: Checkpoint | None = None
    was_overwritten: bool = False
    forgotten: bool = False
    """Once some of it is forgotten, it must not be read again as it stands."""


class InputLog(Struct):
    run: int
    files: dict[int, ReadFile]
    """A file's id is a hash of its location."""
    forgotten_clients: list[int] = []
    """These repeat the manifest's, in case that is lost."""


def read_input_log(store: DatasetStore) -> InputLog | None:
    return read_derived_json(store.input_log_file, InputLog)


def write_input_log(store: DatasetStore, log: InputLog) -> None:
    replace_file(store.input_log_file, msgspec.json.encode(log))
