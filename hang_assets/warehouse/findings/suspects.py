"""Keep what was learnt from a dataset's clone, so that findings still name their commits once it is gone."""

from msgspec import Struct, field

from hang_assets.history.reporting.attribution import CommitRange, Suspect
from hang_assets.storage.files import read_derived_json
from hang_assets.warehouse.paths import DatasetStore


class Search(Struct, kw_only=True):
    """This is the result of searching one range of commits for the cause of one change."""

    commits: CommitRange
    suspects: list[Suspect] = []
    file: str | None = None
    line: int | None = None
    """With `file`, this is where the function is in the repository."""
    revision: str | None = None
    """This is the commit at which it is there."""


class StoredSearch(Struct):
    bounds: str
    """This fingerprints the releases or dates on either side. While they stay, the search outlives the clone."""
    inputs: str
    """This fingerprints all that went in. While it stays, the search is not repeated."""
    search: Search
    owners: list[str] = []


class StoredSuspects(Struct):
    remote: str | None = None
    """This is the repository's web address, which holds no credentials."""
    revision: str | None = None
    """This is the commit of the newest release that the clone has."""
    searches: dict[str, StoredSearch] = field(default_factory=dict)
    """Each is under its finding's id."""


def read_suspects(store: DatasetStore) -> StoredSuspects:
    return read_derived_json(store.suspects_file, StoredSuspects) or StoredSuspects()
