"""Before `raw_pings`, each input file is parsed once, into parts of Parquet by build date.

`listing` says which files are new, `pieces` deals them to workers, and `parsing` is what a worker does. `catalog`
then makes their pings count, one copy of each, and `repair` mends what a store has lost.
"""

from hang_assets.pipeline.ingestion.ingest import has_work, ingest
from hang_assets.pipeline.ingestion.listing import list_inputs

__all__ = ["has_work", "ingest", "list_inputs"]
