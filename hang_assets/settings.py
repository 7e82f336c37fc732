"""Declare the settings, and read them from `hang-assets.toml`."""

import datetime as dt
import difflib
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from hang_assets.clock import parse_date
from hang_assets.errors import UnreadableInputError, UsageError
from hang_assets.streams import open_content

SETTINGS_FILE = "hang-assets.toml"
OUT_VARIABLE = "HANG_ASSETS_OUT"
CONFIG_VARIABLE = "HANG_ASSETS_CONFIG"
DEFAULT_OUT = "hang-data"
DEFAULT_DATASET = "firefox"
SAMPLE_SLICES = 10_000

Share = Annotated[float, Meta(ge=0, le=1)]
Days = Annotated[int, Meta(ge=0, le=3650)]
DatasetName = Annotated[str, Meta(pattern=r"\A[a-z][a-z0-9_-]{0,39}\Z")]
DATASET_NAME_RULE = "a dataset's name is up to 40 lower-case letters, digits, `-` and `_`, and starts with a letter"
UploadKind = Literal["pings", "profiles"]
Model = TypeVar("Model")


class Section(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A section is a table of a TOML file. An unknown key is an error, since it is usually a typo."""


class BigQuerySettings(Section, frozen=True):
    billing_project: Annotated[str, Meta(pattern=r"\A[\w.:-]+\Z")]
    table: str = "moz-fx-data-shared-prod.firefox_desktop.hang_report_redacted"
    sample_fraction: Annotated[float, Meta(ge=1 / SAMPLE_SLICES, le=1)] = 1.0
    submission_days: Annotated[int, Meta(ge=1, le=3650)] = 7
    """So many days are read, going back and starting with yesterday."""
    max_bytes_billed: Annotated[int, Meta(ge=1)] = 200 * 10**9
    """This limits each query, which reads one submission day."""

    def __post_init__(self) -> None:
        # A table's name cannot be a query parameter, so it must hold nothing that could end its quotes.
        if not re.fullmatch(r"[\w.:-]+\.\w+\.[\w-]+", self.table_id):
            raise ValueError("write `table` as project.dataset.table")

    @property
    def table_id(self) -> str:
        """Spell it as SQL does. The console copies names in backticks, and `bq` prints project:dataset.table."""
        return re.sub(r":(?=[^.]+\.[^.]+\Z)", ".", self.table.strip().strip("`"))


class LinkSettings(Section, frozen=True):
    """These are URL templates, and each placeholder is filled in percent-encoded. An empty one hides its link."""

    bug: str | None = None
    new_bug: str | None = None
    source: str | None = None
    commit: str | None = None

    def over(self, defaults: "LinkSettings") -> "LinkSettings":
        """Take each link that is not set here from the defaults."""
        own = {name: link for name, link in msgspec.structs.asdict(self).items() if link is not None}
        return msgspec.structs.replace(defaults, **own)


class DatasetSettings(Section, frozen=True):
    """A dataset is one stream of stacks. Each source is a list of files, folders or URLs."""

    pings: tuple[str, ...] = ()
    daily_files: tuple[str, ...] = ()
    profiles: tuple[str, ...] = ()
    bigquery: BigQuerySettings | None = None
    uploads: UploadKind | None = None
    """The collector sets it, when the dataset gets its first upload."""
    symbols: tuple[str, ...] = ()
    rules: str | None = None
    measure: str | None = None
    """The readers check it, since a file may name its own measures."""
    hang_threshold_ms: Annotated[float, Meta(gt=0)] = 128
    budget: Annotated[float, Meta(ge=0)] | None = None
    """The application may hang for this many seconds in an hour."""
    links: LinkSettings = field(default_factory=LinkSettings)
    repository: str | None = None
    """This is a local git clone, in which each `release` label names a tag or a commit."""
    components: str | None = None
    """This is Mozilla's `components-normalized.json`."""
    owner_channels: dict[str, str] = {}
    """By owner, this names the environment variable that holds the URLs of the owner's own alert channels."""

    def __post_init__(self) -> None:
        if self.holds_profiles and (self.pings or self.daily_files or self.bigquery or self.uploads == "pings"):
            raise ValueError("profiles and hang reports cannot share a dataset; give the profiles one of their own")
        if not all(re.fullmatch(r"[A-Za-z_]\w*", name) for name in self.owner_channels.values()):
            raise ValueError("`owner_channels` takes names of environment variables, so that no address is stored")
        if is_url(self.repository or "") or re.match(r"[\w.-]+@[\w.-]+:", self.repository or ""):
            raise ValueError("`repository` is the folder of a local clone, since nothing is ever fetched")

    @property
    def holds_profiles(self) -> bool:
        return bool(self.profiles) or self.uploads == "profiles"

    @property
    def has_source(self) -> bool:
        return bool(self.uploads) or self.has_other_source

    @property
    def has_other_source(self) -> bool:
        """Say whether anything but the collector feeds the dataset."""
        return bool(self.pings or self.daily_files or self.profiles or self.bigquery)

    @property
    def measure_label(self) -> str | None:
        return f"hangs of {self.hang_threshold_ms:g} ms" if self.measure == "hangs" else self.measure


class CheckSettings(Section, frozen=True):
    """The warning checks start to warn past these limits."""

    max_rejected_share: Share = 0.01
    min_symbol_coverage: Share = 0.9
    max_volume_factor: Annotated[float, Meta(gt=1)] = 1.6


class AutomationSettings(Section, frozen=True):
    schedule: str = "0 6 * * *"
    """This is a cron expression, in UTC."""
    poll_seconds: Annotated[int, Meta(ge=1)] = 60
    max_age_days: Days = 60
    """Pings for older builds are stored and counted, but start no run by themselves."""
    freshness_days: Annotated[int, Meta(ge=1)] = 2
    dagster_url: str = "http://127.0.0.1:3000"
    """The links in alerts point here."""


class FindingSettings(Section, frozen=True):
    min_change: Annotated[float, Meta(gt=0, lt=1)] = 0.2
    """A lasting change must be this share of the earlier rate to be worth a finding."""
    min_share: Share = 0.0001
    """A hotspot is watched once it has had this share of its thread on one day."""
    false_alarms_per_month: Annotated[float, Meta(gt=0)] = 0.1
    """So many are expected over all of a thread's hotspots, if nothing changes."""


class Bug(Section, frozen=True):
    id: int | str
    """This is a number, or the bug's URL."""
    tags: tuple[str, ...]
    summary: str = ""
    fixed_in: dt.date | None = None
    dataset: str = DEFAULT_DATASET


class TriageEntry(Section, frozen=True):
    """This is a team's decision on one regression. It holds until the regression grows past `rate`."""

    finding: str
    rate: Annotated[float, Meta(ge=0)]
    bug: int | str | None = None
    accepted: str | None = None
    """This says why the cost is intended."""
    muted_until: dt.date | None = None

    def __post_init__(self) -> None:
        if self.bug is None and not self.accepted and not self.muted_until:
            raise ValueError("give one of `bug`, `accepted` (with the reason) and `muted_until`")


class Settings(Section, frozen=True):
    out: str = DEFAULT_OUT
    workers: Annotated[int, Meta(ge=1)] | None = None
    provisional_days: Days = 5
    timeseries_days: Annotated[int, Meta(ge=1, le=3650)] = 365
    symbol_cache_gb: Annotated[float, Meta(ge=0)] = 20
    checks: CheckSettings = field(default_factory=CheckSettings)
    automation: AutomationSettings = field(default_factory=AutomationSettings)
    findings: FindingSettings = field(default_factory=FindingSettings)
    links: LinkSettings = field(default_factory=LinkSettings)
    bugs: tuple[Bug, ...] = ()
    triage: tuple[TriageEntry, ...] = ()
    bugzilla_url: str | None = None
    datasets: dict[DatasetName, DatasetSettings] = {}

    def __post_init__(self) -> None:
        if self.bugzilla_url is not None and not re.match(r"(?i)https?://\S+\Z", self.bugzilla_url):
            raise ValueError("write `bugzilla_url` as https://HOST/")


INPUT_KEYS = ("pings", "daily_files", "profiles")
LOCATION_KEYS = (*INPUT_KEYS, "symbols")


def read_settings_file(path: Path) -> dict[str, Any]:
    """Return the keys that the file sets, checked, with paths made absolute from the file's folder.

    A dataset's keys may stand at the top level, where they belong to the default dataset. Links there belong to all.
    """
    table = read_toml(path)
    shorthand = {key: table.pop(key) for key in DatasetSettings.__struct_fields__ if key in table and key != "links"}
    datasets = table.setdefault("datasets", {})
    if isinstance(datasets, dict):
        if shorthand and DEFAULT_DATASET in datasets:
            raise UsageError(
                f"{path}: move {', '.join(shorthand)} under [datasets.{DEFAULT_DATASET}], beside the rest."
            )
        if shorthand:
            datasets[DEFAULT_DATASET] = shorthand
        for dataset in datasets.values():
            if isinstance(dataset, dict):
                dataset.update({key: [dataset[key]] for key in LOCATION_KEYS if isinstance(dataset.get(key), str)})
    for bug in table["bugs"] if isinstance(table.get("bugs"), list) else ():
        if isinstance(bug, dict) and isinstance(bug.get("tags"), str):
            bug["tags"] = [bug["tags"]]
    validated(table, Settings, str(path))
    table["datasets"] = {name: anchored(dataset, path.parent) for name, dataset in datasets.items()}
    if "out" in table:
        table["out"] = absolute_location(table["out"], path.parent)
    return table


def anchored(dataset: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Return a dataset's keys, with the paths among them made absolute from `folder`."""
    paths: dict[str, Any] = {
        key: [absolute_location(location, folder) for location in dataset[key]]
        for key in LOCATION_KEYS
        if key in dataset
    }
    for key in dataset.keys() & {"repository", "components"}:
        paths[key] = absolute_location(dataset[key], folder)
    if names_a_file(dataset.get("rules", "")):
        paths["rules"] = absolute_location(dataset["rules"], folder)
    return dataset | paths


def names_a_file(rules: str) -> bool:
    """Presets have plain names; anything with a dot or a slash is a path."""
    return bool(re.search(r"[./\\]", rules))


def is_url(location: str) -> bool:
    return bool(re.match(r"[A-Za-z][A-Za-z0-9+]+://", location))


def absolute_location(location: str, folder: Path) -> str:
    location = location.removeprefix("file://")
    if not location.strip():
        raise UsageError("A path is empty. Write . if you mean the folder itself.")
    return location if is_url(location) else str((folder / Path(location).expanduser()).resolve())


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return tomllib.load(open_content(file))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except (UnreadableInputError, UnicodeDecodeError, tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML in UTF-8: {error}.") from None


def validated(table: dict[str, Any], model: type[Model], origin: str) -> Model:
    """Return `table` as a `model`, or raise an error that names the key at fault."""
    try:
        return msgspec.convert(_with_dates(table), model, strict=False)
    except UsageError as error:
        message = str(error)
    except msgspec.ValidationError as error:
        message = str(error).replace("`$.", "`").replace("Object contains unknown field", "unknown key")
    if unknown := re.match(r"unknown key `(.*?)`", message):
        known = _key_names(msgspec.inspect.type_info(model))
        if alike := difflib.get_close_matches(unknown[1].lower(), known, 1):
            message += f". Did you mean `{alike[0]}`?"
    elif "`key` in `datasets`" in message:
        message = DATASET_NAME_RULE
    raise UsageError(f"{origin}: {message}")


def _key_names(info: msgspec.inspect.Type) -> list[str]:
    """List the keys of a table and of all the tables in it."""
    fields = getattr(info, "fields", ())
    inner = [*getattr(info, "types", ()), getattr(info, "item_type", None), getattr(info, "value_type", None)]
    inner += [field.type for field in fields]
    return [*(field.encode_name for field in fields), *(name for own in inner if own for name in _key_names(own))]


def _with_dates(value: Any) -> Any:
    """TOML has its own dates, but people also write them as text, as numbers and with a time."""
    if isinstance(value, list):
        return [_with_dates(item) for item in value]
    if isinstance(value, dict):
        return {
            key: _date(key, item) if key in ("fixed_in", "muted_until") else _with_dates(item)
            for key, item in value.items()
        }
    return value


def _date(key: str, value: object) -> dt.date:
    try:
        return parse_date(re.sub(r"[ T]\d\d?:.*", "", str(value).strip()))
    except UsageError as error:
        raise UsageError(f"`{key}`: {error}") from None
