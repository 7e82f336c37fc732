"""Make the files of one thread's day. They depend on no other day, and on no setting but the rules.

The day is read twice, piece by piece and on every core: first to choose its annotations, and then for everything else.
"""

import datetime as dt
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import starmap

import numpy as np
import pyarrow as pa

from hang_assets.dashboard.files.blocks import block
from hang_assets.dashboard.files.hang_texts import MOST_ANNOTATIONS, HangTexts, choose_texts, weigh_texts
from hang_assets.dashboard.files.history_files import DAY_HISTORY, day_history
from hang_assets.dashboard.files.keyed_sums import KeyedSums, RunningSums
from hang_assets.dashboard.files.outline import TreeOutline
from hang_assets.dashboard.files.piece_files import PieceReader
from hang_assets.dashboard.files.whole_tables import WholeTables
from hang_assets.spill import Spill, SpilledRows, gather
from hang_assets.stacks.call_tree import ROOT
from hang_assets.stacks.columns import Ints, encode, encode_sorted, numbers, run_starts, sum_by
from hang_assets.warehouse.pieces import StoredPiece
from hang_assets.workers import map_in_threads

TEXTS_PER_BLOCK = 30_000

Append = Callable[[str, bytes], None]
"""It adds some blocks to the end of the named file."""


def write_day_files(
    date: dt.date, whole: WholeTables, pieces: Sequence[StoredPiece], append: Append, spill: Spill, workers: int
) -> list[int]:
    """Return the thread's weight in each label set."""
    workers, sets = min(workers, len(pieces)), len(whole.label_sets)
    texts, outline = choose_texts(map_in_threads(weigh_texts, pieces, workers)), TreeOutline(sets)
    shared_nodes = np.concatenate([[ROOT], *(piece.shared_nodes for piece in pieces)])
    reader = PieceReader(whole, texts, outline, shared_nodes, spill, len(pieces))
    by_cell, annotated, inclusive, senders = RunningSums(), RunningSums(), RunningSums(), []
    append("hangs.bin", _hang_texts(whole, texts))
    for piece in map_in_threads(reader.read, pieces, workers):
        append("tree.bin", piece.tree)
        append("hangs.bin", piece.hangs)
        by_cell.add(piece.cells)
        annotated.add(piece.annotated)
        senders.append(piece.senders)
        for own in piece.by_set:
            inclusive.add(own.inclusive)
            outline.add(own.label_set, own.heavy)

    keys, amounts = by_cell.total()
    clients = sum(map_in_threads(partial(_count_clients, keys), zip(*senders, strict=True), workers))
    cells = KeyedSums(keys, {**amounts, "clients": np.asarray(clients)})
    files: dict[str, Callable[[], bytes]] = {
        "functions.bin": lambda: _functions(whole),
        DAY_HISTORY: lambda: day_history(date, whole, cells, inclusive.total()),
        "outline.bin": lambda: outline.block(whole.function_ids, whole.function_names),
        "names.bin": lambda: _names(whole),
        "sums.bin": lambda: _sums(whole, cells),
        "annotations.bin": lambda: _annotation_sums(annotated.total(), sets, texts),
    }
    for name, content in zip(files, map_in_threads(lambda make: make(), files.values(), workers), strict=True):
        append(name, content)
    weights: list[int] = sum_by(keys % sets, amounts["weight"], sets).tolist()
    return weights


def _count_clients(cell_keys: Ints, bucket: Sequence[SpilledRows]) -> Ints:
    """Count each cell's clients in one bucket. No other bucket has the same ones."""
    senders = gather(bucket)
    client, distinct = encode(senders["client"])
    span = len(distinct) or 1
    pairs = np.sort(senders["cell"] * span + client)
    counts: Ints = np.diff(pairs[run_starts(pairs)].searchsorted(np.append(cell_keys, cell_keys[-1] + 1) * span))
    return counts


def _hang_texts(whole: WholeTables, texts: HangTexts) -> bytes:
    return block(
        leaves=whole.leaf_names,
        annotations=texts.annotations,
        annotation_sets=texts.annotation_sets.to_lists(),
        annotations_left_out=texts.annotations_left_out,
        runnables=texts.runnables,
    )


def _names(whole: WholeTables) -> bytes:
    lib, libs = encode_sorted(whole.hotspots["lib"])
    names = (block(name=run) for run in _in_runs(whole.hotspots["name"]))
    return b"".join([block(lib=lib, libs=libs.to_pylist()), *names])


def _sums(whole: WholeTables, cells: KeyedSums) -> bytes:
    hotspot, label_set = np.divmod(cells.keys, len(whole.label_sets))
    return block(
        id=whole.hotspot_ids,
        all_clients=numbers(whole.hotspots["clients"]),
        top_sender_weight=numbers(whole.hotspots["top_sender_weight"]),
        hotspot=hotspot,
        label_set=label_set,
        **cells.amounts,
    )


def _annotation_sums(sums: KeyedSums, sets: int, texts: HangTexts) -> bytes:
    """A later day is compared with these sums, without loading this one."""
    cell, annotation = np.divmod(sums.keys, MOST_ANNOTATIONS)
    hotspot, label_set = np.divmod(cell, sets)
    return block(
        hotspot=hotspot, label_set=label_set, annotation=annotation, **sums.amounts, annotations=texts.annotations
    )


def _functions(whole: WholeTables) -> bytes:
    places, lines = whole.functions.places()
    (lib, libs), (file, files) = encode_sorted(whole.functions.libs), encode_sorted(places.fill_null(""))
    columns = block(
        id=whole.function_ids,
        id_row=whole.id_of_function,
        lib=lib,
        libs=libs.to_pylist(),
        file=file,
        files=files.to_pylist(),
        line=numbers(lines, null=0),
        noise=whole.noise_classes + 1,
        noise_classes=["", *whole.noise_names],
    )
    texts = zip(_in_runs(whole.function_names), _in_runs(whole.functions.names), strict=True)
    return b"".join([columns, *starmap(_function_texts, texts)])


def _function_texts(names: list[str], spellings: list[str]) -> bytes:
    """Nearly every name is the start of its spelling, and its length is far shorter to send."""
    pairs = zip(names, spellings, strict=True)
    shortened = [len(name) if name.isascii() and own.startswith(name) else name for name, own in pairs]
    return block(name=shortened, spelling=spellings)


def _in_runs(texts: pa.Array | pa.ChunkedArray) -> Iterator[list[str]]:
    """Give at least one run. As Python's objects, all of a large day's names at once would take much memory."""
    for start in range(0, len(texts) or 1, TEXTS_PER_BLOCK):
        yield texts[start : start + TEXTS_PER_BLOCK].to_pylist()
