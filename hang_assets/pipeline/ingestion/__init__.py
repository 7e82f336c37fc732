"""The step before `raw_pings`: each input file is parsed once, into Parquet by build date."""

from hang_assets.pipeline.ingestion.ingest import ingest

__all__ = ["ingest"]
