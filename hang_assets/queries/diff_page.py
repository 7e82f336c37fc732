"""Make the page that `diff --html` writes."""

import base64
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from hang_assets.dashboard.files.outline import TreeOutline, WeighedNodes
from hang_assets.dashboard.files.tree_sums import TreeSums
from hang_assets.dashboard.standalone import standalone_page
from hang_assets.queries.diff import Diff, DiffSides, Side
from hang_assets.queries.diffing.sides import StoredSide
from hang_assets.queries.site_answers import page_change
from hang_assets.stacks.call_tree import ROOT, merge_into_tree, path_ends
from hang_assets.stacks.columns import numbers
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.units import weight_per_unit
from hang_assets.warehouse import tables

_COPIED = ("unit", "per", "recordings", "has_event_sizes", "warnings", "total", "hotspots")


def diff_page(result: Diff, compared: DiffSides, names: Sequence[str]) -> bytes:
    """The names are the two sides as the user gave them."""
    outlines = {
        thread: [base64.b64encode(b"".join(_outlines(side, thread))).decode() for side in compared.sides]
        for thread in compared.threads
    }
    return standalone_page(
        {name: getattr(result, name) for name in _COPIED}
        | {
            "sides": list(names),
            "sizes": [result.before_recordings, result.after_recordings],
            "changes": [page_change(change) for change in result.changes],
            "divisors": [float(exposure) * weight_per_unit(result.unit) for exposure in compared.exposures],
            "outlines": {thread: files for thread, files in outlines.items() if any(files)},
        }
    )


def _outlines(side: Side, thread: str) -> Iterator[bytes]:
    for cohort in side.cohorts():
        if thread not in cohort.threads:
            continue
        pieces = [piece.stacks() for piece in cohort.threads[thread].pieces()]
        signatures, functions = Ragged.concat([piece.signatures for piece in pieces]), pieces[0].functions
        weights = np.concatenate([piece.amounts["weight"] for piece in pieces])
        if isinstance(side, StoredSide):
            # The totals beside the flame graph count the loud clients too.
            whole: pa.Table = side.history.table(cohort.day.date, thread, tables.SIGNATURE_HOTSPOTS, ["weight"])
            weights = numbers(whole["weight"])
        prefix, function, paths = merge_into_tree(signatures)
        tree = TreeSums(prefix, function, path_ends(paths), functions.id_rows)
        nodes, outline = np.arange(len(prefix)), TreeOutline(1)
        outline.add(0, WeighedNodes(nodes, prefix, function, tree.by_node(weights), nodes == ROOT))
        yield outline.block(functions.ids, functions.names)
