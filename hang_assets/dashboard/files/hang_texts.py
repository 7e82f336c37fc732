"""Choose and number the annotations and runnables that a day's hangs can be filtered or split by."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hang_assets.stacks.annotations import annotation_pairs
from hang_assets.stacks.columns import Ints, encode, numbers, sum_by
from hang_assets.stacks.ragged import Ragged
from hang_assets.warehouse import tables
from hang_assets.warehouse.pieces import StoredPiece

MOST_ANNOTATIONS = 100
MOST_RUNNABLES = 1000
_OTHER_RUNNABLES = "(other)"

TextWeights = tuple[Counter[str], Counter[str]]
"""These are the weights of the texts in the columns `annotations` and `runnable`."""


@dataclass(frozen=True)
class HangTexts:
    annotations: list[str]
    annotations_left_out: int
    annotation_sets: Ragged
    runnables: list[str]
    """A missing one is the empty text, and the last stands for the lighter ones."""
    set_of_text: dict[str, int]

    def annotation_set_of(self, column: pa.ChunkedArray) -> Ints:
        codes, texts = _encode_with_missing(column)
        return np.array([self.set_of_text[text] for text in texts], np.int32).take(codes)

    def runnable_of(self, column: pa.ChunkedArray) -> Ints:
        codes, texts = _encode_with_missing(column)
        rows = {name: row for row, name in enumerate(self.runnables[:-1])}
        return np.array([rows.get(text, len(rows)) for text in texts], np.int32).take(codes)


def weigh_texts(piece: StoredPiece) -> TextWeights:
    hangs = piece.read(tables.HANGS, ["annotations", "runnable", "weight"])

    def weigh(name: str) -> Counter[str]:
        codes, texts = _encode_with_missing(hangs[name])
        weights: Counter[str] = Counter()
        for text, weight in zip(texts, sum_by(codes, numbers(hangs["weight"]), len(texts)).tolist(), strict=True):
            weights[text] += weight
        return weights

    return weigh("annotations"), weigh("runnable")


def choose_texts(pieces: Iterable[TextWeights]) -> HangTexts:
    texts, runnables, annotations = Counter[str](), Counter[str](), Counter[str]()
    for own_texts, own_runnables in pieces:
        texts.update(own_texts)
        runnables.update(own_runnables)
    held = {text: {f"{name}={value}" for name, value in annotation_pairs(text)} for text in texts if text}
    for text, own in held.items():
        annotations.update(dict.fromkeys(own, texts[text]))
    kept = sorted(_heaviest(annotations, MOST_ANNOTATIONS))
    rows = {name: row for row, name in enumerate(kept)}
    set_of_text, sets = Ragged.from_lists(
        [sorted(rows[name] for name in held.get(text, ()) if name in rows) for text in texts]
    ).distinct_sorted()
    return HangTexts(
        kept,
        len(+annotations) - len(kept),
        sets,
        [*_heaviest(runnables, MOST_RUNNABLES), _OTHER_RUNNABLES],
        dict(zip(texts, set_of_text.tolist(), strict=True)),
    )


def _heaviest(weights: Counter[str], most: int) -> list[str]:
    return sorted(+weights, key=lambda name: (-weights[name], name))[:most]


def _encode_with_missing(column: pa.ChunkedArray) -> tuple[Ints, list[str]]:
    """A null's code is NONE, which finds the empty text at the end."""
    codes, texts = encode(column)
    return codes, [*texts.to_pylist(), ""]
