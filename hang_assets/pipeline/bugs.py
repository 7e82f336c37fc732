"""The known bugs."""

from hang_assets.history.claims import KnownBug
from hang_assets.pipeline.workspace import Dataset
from hang_assets.storage.files import read_record


def read_bugs(dataset: Dataset) -> list[KnownBug]:
    """As the findings asset last left them, in the order that `claim_signatures` takes."""
    return read_record(dataset.store.root / "findings" / "bugs.json", list[KnownBug]) or []
