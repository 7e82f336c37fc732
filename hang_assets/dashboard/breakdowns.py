"""Each hotspot's weight, split by a label: its platforms, annotations, runnables, and what it was doing at the leaf."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.dashboard.encoding import compact
from hang_assets.dashboard.thread_day import ThreadDay
from hang_assets.stacks.annotations import annotation_pairs
from hang_assets.stacks.columns import NONE, Ints, Numbers, encode, encode_sorted, numbers, sum_by
from hang_assets.stacks.functions import UNSYMBOLICATED
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules.schema import FOREIGN_CLASS
from hang_assets.warehouse import tables

MOST_ANNOTATIONS = 100
MOST_RUNNABLES = 8

_DENSE_CELLS = 8_000_000
"""Up to here, a table of every possible cell is quicker than a sort."""


@dataclass(frozen=True)
class Breakdown:
    """A row for each hotspot and label, in order of hotspot."""

    hotspot: Ints
    label: Ints
    weight: Ints
    labels: list[str]
    usual: Ints
    """For each label, its weight in the whole thread."""

    @staticmethod
    def of(hotspots: Ints, codes: Ints, weights: Ints, labels: list[str], most: int | None = None) -> "Breakdown":
        """With `most`, only each hotspot's heaviest labels."""
        cell, (hotspot, label) = _cells(hotspots, codes)
        weight = sum_by(cell, weights, len(hotspot))
        usual = sum_by(label, weight, len(labels))
        if most and len(labels) > most:
            order = np.lexsort((-weight, hotspot))
            kept = order[np.arange(len(order)) - np.searchsorted(hotspot, hotspot) < most]
            hotspot, label, weight = hotspot[kept], label[kept], weight[kept]
        return Breakdown(hotspot, label, weight, labels, usual)

    def part(self, hotspots: slice) -> "Breakdown":
        """With hotspots counted from the slice's start, and only the labels that they use."""
        rows = slice(*np.searchsorted(self.hotspot, [hotspots.start, hotspots.stop]))
        used, label = np.unique(self.label[rows], return_inverse=True)
        labels = [self.labels[code] for code in used.tolist()]
        return Breakdown(self.hotspot[rows] - hotspots.start, label, self.weight[rows], labels, self.usual[used])


@dataclass(frozen=True)
class AnnotationCells:
    """A row for each hotspot, platform and annotation. A hang counts under each of its annotations."""

    hotspot: Ints
    platform: Ints
    annotation: Ints
    weight: Ints
    count: Numbers
    platforms: list[str]
    annotations: list[str]
    left_out: int
    """How many lighter annotations there were."""


def annotation_cells(day: ThreadDay) -> AnnotationCells:
    hangs = day.rows[tables.HANGS]
    platform_of_hang, platforms = encode_sorted(hangs["platform"])
    set_of_hang, texts = encode(hangs["annotations"])
    cell, (hotspot, platform, sets) = _cells(day.hotspot_of_hang, platform_of_hang, set_of_hang)
    weight, count = (sum_by(cell, numbers(hangs[name]), len(hotspot)) for name in ("weight", "count"))

    labels_of_set = [{f"{name}={value}" for name, value in annotation_pairs(text)} for text in texts.to_pylist()]
    totals: Counter[str] = Counter()
    for labels, total in zip(labels_of_set, sum_by(sets, weight, len(texts)).tolist(), strict=True):
        totals.update(dict.fromkeys(labels if total else (), total))
    kept = sorted(sorted(totals, key=lambda label: (-totals[label], label))[:MOST_ANNOTATIONS])
    codes = {label: code for code, label in enumerate(kept)}
    held = Ragged.from_lists([[codes[label] for label in labels if label in codes] for labels in labels_of_set])
    held = held.take(sets)

    cell, (hotspot, platform, annotation) = _cells(held.spread(hotspot), held.spread(platform), held.values)
    weight, count = (sum_by(cell, held.spread(values), len(hotspot)) for values in (weight, count))
    return AnnotationCells(
        hotspot, platform, annotation, weight, compact(count), platforms.to_pylist(), kept, len(totals) - len(kept)
    )


def day_breakdowns(day: ThreadDay, annotations: AnnotationCells) -> dict[str, Breakdown]:
    cells, hangs = day.rows[tables.HOTSPOT_PLATFORMS], day.rows[tables.HANGS]
    return {
        "platforms": _by_text(day.rows_of(cells["hotspot"]), cells["platform"], numbers(cells["weight"])),
        "annotations": Breakdown.of(
            annotations.hotspot, annotations.annotation, annotations.weight, annotations.annotations
        ),
        "runnables": _by_text(day.hotspot_of_hang, hangs["runnable"], numbers(hangs["weight"]), MOST_RUNNABLES),
        "leaves": _leaves(day),
    }


def _by_text(hotspots: Ints, column: pa.ChunkedArray, weights: Ints, most: int | None = None) -> Breakdown:
    """A missing text is the empty one."""
    codes, texts = encode(column)
    ranks, labels = encode_sorted(pa.array([*texts.to_pylist(), ""], pa.string()))
    return Breakdown.of(hotspots, ranks[codes], weights, labels.to_pylist(), most)


def _leaves(day: ThreadDay) -> Breakdown:
    """The class of the innermost frame, or "" for the hotspot's own code. A lock that calls the system is a lock."""
    names = day.rules.noise_class_names()
    vague = day.noise_classes == names.index(FOREIGN_CLASS)
    vague |= (day.noise_classes != NONE) & numbers(pc.equal(day.functions.names, UNSYMBOLICATED))
    # The root's function is NONE, which finds what is appended here.
    class_of_function, vague = np.append(day.noise_classes, NONE), np.append(vague, False)
    nodes = day.column(tables.SIGNATURES, "node")
    rows, classes = np.arange(len(nodes)), np.full(len(nodes), NONE, np.int32)
    while len(rows):
        functions = day.column(tables.NODES, "function")[nodes]
        found, going = class_of_function[functions], vague[functions]
        classes[rows[found != NONE]] = found[found != NONE]
        rows, nodes = rows[going], day.column(tables.NODES, "prefix")[nodes[going]]
    weights = day.column(tables.SIGNATURE_HOTSPOTS, "weight")
    return Breakdown.of(day.hotspot_of_signature, classes + 1, weights, ["", *names])


def _cells(*columns: Ints) -> tuple[Ints, tuple[Ints, ...]]:
    """Each row's number among the distinct rows, and those in sorted order."""
    shape = [int(column.max(initial=0)) + 1 for column in columns]
    keys = np.ravel_multi_index(columns, shape)
    cell: Ints
    if math.prod(shape) <= _DENSE_CELLS:
        used = np.zeros(math.prod(shape), np.bool_)
        used[keys] = True
        cell, distinct = (np.cumsum(used, dtype=np.int32) - 1).take(keys), np.flatnonzero(used)
    else:
        distinct, cell = np.unique(keys, return_inverse=True)
    return cell, tuple(map(np.ascontiguousarray, np.unravel_index(distinct, shape)))
