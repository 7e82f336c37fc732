"""`findings`: lasting changes and notices about the data."""

from hang_assets.history.finding import Finding
from hang_assets.pipeline.workspace import Dataset
from hang_assets.storage.files import read_record


def read_findings(dataset: Dataset) -> list[Finding]:
    """As the asset last left them: open regressions first, by added amount. Recovered ones are included."""
    return read_record(dataset.store.root / "findings" / "findings.json", list[Finding]) or []
