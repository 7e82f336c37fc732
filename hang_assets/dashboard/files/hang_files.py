"""A day's hangs as columns, from which the page works out any figure under any filters. None says who sent it."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pyarrow.compute as pc

from hang_assets.dashboard.files.blocks import block
from hang_assets.dashboard.files.thread_day import ThreadDay
from hang_assets.stacks.annotations import annotation_pairs
from hang_assets.stacks.columns import NONE, Ints, encode, encode_rows, numbers, sum_by
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules.schema import FOREIGN_CLASS
from hang_assets.warehouse import tables

MOST_ANNOTATIONS = 100
MOST_RUNNABLES = 1000
_OTHER_RUNNABLES = "(other)"
_DEPENDENCY = "dependency"


def hang_files(day: ThreadDay) -> Iterator[tuple[str, bytes]]:
    signature, weight = (day.column(tables.HANGS, name) for name in ("signature", "weight"))
    set_of_hang, annotation_sets, annotations, left_out = _annotations(day)
    runnable, runnables = _runnables(day)
    leaf, leaves = _leaves(day)
    # Keys of 16 bits get a radix sort.
    order = np.lexsort((signature.astype(np.uint16), (signature >> 16).astype(np.uint16)))
    by_hang = {
        "label_set": day.set_of_hang,
        "annotation_set": set_of_hang,
        "runnable": runnable,
        "weight": weight,
        "count": day.column(tables.HANGS, "count"),
    }
    hangs = block(
        rows=np.bincount(signature, minlength=len(leaf)),
        hotspot=day.hotspot_of_signature,
        leaf=leaf,
        **{name: column.take(order) for name, column in by_hang.items()},
        leaves=leaves,
        annotations=annotations,
        annotation_sets=annotation_sets.to_lists(),
        annotations_left_out=left_out,
        runnables=runnables,
    )
    yield "hangs.bin", hangs
    yield "annotations.bin", _annotation_sums(day, set_of_hang, annotation_sets, annotations)


def _annotation_sums(day: ThreadDay, set_of_hang: Ints, annotation_sets: Ragged, annotations: list[str]) -> bytes:
    """A later day is compared with these sums, without loading this one. A hang counts under each annotation."""
    cell, examples = encode_rows(day.hotspot_of_hang, day.set_of_hang, set_of_hang)
    held = annotation_sets.take(set_of_hang[examples])
    hotspot, label_set = held.spread(day.hotspot_of_hang[examples]), held.spread(day.set_of_hang[examples])
    weight = held.spread(sum_by(cell, day.column(tables.HANGS, "weight"), len(examples)))
    cell, examples = encode_rows(hotspot, label_set, held.values)
    return block(
        hotspot=hotspot[examples],
        label_set=label_set[examples],
        annotation=held.values[examples],
        weight=sum_by(cell, weight, len(examples)),
        annotations=annotations,
    )


def _annotations(day: ThreadDay) -> tuple[Ints, Ragged, list[str], int]:
    """Return each hang's set of annotations, those sets, the annotations, and how many lighter ones are left out."""
    text_of_hang, texts = encode(day.rows[tables.HANGS]["annotations"])
    of_text = [{f"{name}={value}" for name, value in annotation_pairs(text)} for text in texts.to_pylist()]
    totals: Counter[str] = Counter()
    weights = sum_by(text_of_hang, day.column(tables.HANGS, "weight"), len(texts))
    for own, weight in zip(of_text, weights.tolist(), strict=True):
        totals.update(dict.fromkeys(own if weight else (), weight))
    kept = sorted(sorted(totals, key=lambda name: (-totals[name], name))[:MOST_ANNOTATIONS])
    codes = {name: code for code, name in enumerate(kept)}
    held = Ragged.from_lists([sorted(codes[name] for name in own if name in codes) for own in of_text])
    set_of_text, sets = held.distinct()
    return set_of_text.take(text_of_hang), sets, kept, len(totals) - len(kept)


def _runnables(day: ThreadDay) -> tuple[Ints, list[str]]:
    """Return each hang's runnable, and their names. A missing one is the empty text."""
    codes, names = encode(day.rows[tables.HANGS]["runnable"].fill_null(""))
    weights = sum_by(codes, day.column(tables.HANGS, "weight"), len(names))
    kept = np.argsort(-weights, kind="stable")[:MOST_RUNNABLES]
    rows = np.full(len(names), len(kept), np.int32)
    rows[kept] = np.arange(len(kept))
    return rows.take(codes), [*names.take(kept).to_pylist(), _OTHER_RUNNABLES]


def _leaves(day: ThreadDay) -> tuple[Ints, list[str]]:
    """Class each signature by its innermost frame, with "" for own code. A lock that calls the system is a lock."""
    names = day.rules.noise_class_names()
    is_noise = day.noise_classes != NONE
    vague = day.noise_classes == names.index(FOREIGN_CLASS)
    vague |= is_noise & numbers(pc.equal(day.functions.names, UNSYMBOLICATED))
    # The root's function is NONE, which finds what is appended here.
    class_of_function, vague = np.append(day.noise_classes, NONE), np.append(vague, False)
    is_dependency = np.append(day.rules.dependencies.matches(day.functions) & ~is_noise, False)
    nodes, function_of_node = day.column(tables.SIGNATURES, "node"), day.column(tables.NODES, "function")
    rows, classes = np.arange(len(nodes)), np.where(is_dependency[function_of_node[nodes]], len(names), NONE)
    while len(rows):
        functions = function_of_node[nodes]
        found, going = class_of_function[functions], vague[functions]
        classes[rows[found != NONE]] = found[found != NONE]
        rows, nodes = rows[going], day.column(tables.NODES, "prefix")[nodes[going]]
    return classes + 1, ["", *names, _DEPENDENCY]
