"""Ingestion reads each segment of uploads once, and then deletes it, since it holds client ids as they were sent."""

from pathlib import Path

from hang_assets.pipeline.ingestion.catalog import Catalog
from hang_assets.pipeline.ingestion.listing import Input, list_inputs
from hang_assets.warehouse.ingested.segments import SEALED, seal_segments
from hang_assets.warehouse.workspace import Dataset


def list_with_sealed_uploads(dataset: Dataset) -> list[Input]:
    """List the input, with all that has been acknowledged so far. What arrives from now on is left to the next run."""
    seal_segments(dataset.store)
    return [entry for entry in list_inputs(dataset) if not entry.is_segment or entry.file.location.endswith(SEALED)]


def delete_counted_segments(catalog: Catalog, listed: list[Input]) -> None:
    """Call it once the catalog is saved. A segment that could not be read stays."""
    for entry in listed:
        if entry.is_segment and entry.id in catalog.files and entry.file.location not in catalog.manifest.unreadable:
            catalog.store.segment_file(Path(entry.file.location).name).unlink()
    root = str(catalog.store.uploads)
    gone = [source for source, file in catalog.files.items() if file.root == root and not Path(file.location).exists()]
    for source in gone:
        del catalog.files[source]
    if gone:
        catalog.save()
