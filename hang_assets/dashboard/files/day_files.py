"""The files of one thread's day. They depend on no other day, and on no setting but the rules."""

import datetime as dt
from collections.abc import Iterator

import numpy as np

from hang_assets.dashboard.files.blocks import block
from hang_assets.dashboard.files.hang_files import hang_files
from hang_assets.dashboard.files.history_files import DAY_HISTORY, day_history
from hang_assets.dashboard.files.outline import heavy_nodes, outline_block
from hang_assets.dashboard.files.thread_day import ThreadDay
from hang_assets.stacks.columns import encode_sorted, numbers
from hang_assets.warehouse import tables

_MOSTLY = 0.5
_INLINED, _OUTERMOST = 1, 2


def day_files(date: dt.date, day: ThreadDay) -> Iterator[tuple[str, bytes]]:
    """Give each file's name and content."""
    hotspots = day.rows[tables.HOTSPOTS]
    lib, libs = encode_sorted(hotspots["lib"])
    yield "names.bin", block(name=hotspots["name"].to_pylist(), lib=lib, libs=libs.to_pylist())
    whole = {"all_clients": numbers(hotspots["clients"]), "top_sender_weight": numbers(hotspots["top_sender_weight"])}
    yield "sums.bin", block(id=day.hotspot_ids, **whole, **vars(day.cells))
    yield from hang_files(day)
    yield "functions.bin", _functions(day)
    yield "tree.bin", _tree(day)

    heavy, inclusive = {}, {}
    for label_set in np.unique(day.cells.label_set).tolist():
        weights, counts = (day.tree.by_node(day.by_signature(name, label_set)) for name in ("weight", "count"))
        heavy[label_set] = heavy_nodes(weights, len(day.label_sets))
        inclusive[label_set] = day.tree.by_function(weights), day.tree.by_function(counts)
    yield "outline.bin", outline_block(day.tree, day.rows[tables.FUNCTION_IDS]["name"], heavy)
    yield DAY_HISTORY, day_history(date, day, inclusive)


def _functions(day: ThreadDay) -> bytes:
    places, lines = day.functions.places()
    (lib, libs), (file, files) = encode_sorted(day.functions.libs), encode_sorted(places.fill_null(""))
    names, spellings = day.rows[tables.FUNCTION_IDS]["name"].to_pylist(), day.functions.names.to_pylist()
    return block(
        id=day.tree.function_ids,
        id_row=day.tree.ids.searchsorted(day.tree.function_ids),
        # Nearly every name is the start of its spelling, and its length is far shorter to send.
        name=[
            len(name) if name.isascii() and own.startswith(name) else name
            for name, own in zip(names, spellings, strict=True)
        ],
        spelling=spellings,
        lib=lib,
        libs=libs.to_pylist(),
        file=file,
        files=files.to_pylist(),
        line=numbers(lines, null=0),
        noise=day.noise_classes + 1,
        noise_classes=["", *day.rules.noise_class_names()],
    )


def _tree(day: ThreadDay) -> bytes:
    is_inlined = day.column(tables.NODES, "inline_ratio") >= _MOSTLY
    return block(
        callees=day.tree.callee_counts(),
        function=np.maximum(day.tree.function, 0),
        flags=is_inlined * _INLINED + day.tree.is_outermost * _OUTERMOST,
        node=day.tree.node_of_signature,
    )
