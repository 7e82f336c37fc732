"""Lay out a thread's day as the content of a daily file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import orjson
import pyarrow as pa

from hang_assets.spill import Spill, SpilledRows
from hang_assets.stacks.annotations import annotation_pairs
from hang_assets.stacks.columns import NONE, Ints, Numbers, encode_rows, encode_sorted, numbers, rows_among, sum_by
from hang_assets.stacks.daily.streaming import Json, LongArray, rows_to_json, to_json
from hang_assets.stacks.functions import Functions, canonical_key
from hang_assets.stacks.ragged import Ragged

ROOT_NAME = "(root)"
FIRST_FUNCTION = 1
"""Row 0 of `funcTable` is the root's, so a profile's functions stand one row later."""
AFFECTED_SIGNATURES = 500
"""Keys are long, so clients are listed for only the heaviest signatures."""

_NULLABLE = ("prefix", "annotations")

EncodedPiece = dict[str, SpilledRows]
"""It has the JSON of a piece's part of each long column, set aside."""


@dataclass(frozen=True)
class SampleTexts:
    """These are the sorted texts that a thread's hangs have in the columns of the same names."""

    annotations: pa.Array
    platform: pa.Array
    runnable: pa.Array
    date: pa.Array


class ThreadLayout:
    """It numbers a thread's strings first, so that its pieces can be encoded in any order."""

    def __init__(self, name: str, functions: Functions, texts: SampleTexts, weight_per_unit: int) -> None:
        self._name, self._functions, self._texts, self._weight_per_unit = name, functions, texts, weight_per_unit
        self._strings = _Strings({ROOT_NAME: 0})
        self._names = self._strings.rows(functions.names)
        self._annotation_rows, self._annotations = _annotations(texts.annotations.to_pylist(), self._strings)
        self._runnables, self._platforms = map(self._strings.rows, (texts.runnable, texts.platform))

    def encode(self, hangs: pa.Table, node_of_hang: Ints, nodes: pa.Table, spill: Spill) -> tuple[EncodedPiece, int]:
        """Encode a piece's hangs and the nodes that it adds, and count its samples."""
        samples = self._samples(hangs, node_of_hang)
        columns = {name: numbers(nodes[name]) for name in nodes.column_names} | samples
        columns["function"] = columns["function"] + FIRST_FUNCTION
        encoded = {}
        for name, column in columns.items():
            text = rows_to_json(column) if name in _NULLABLE else to_json(column)
            # The text is copied, since orjson leaves it in a far larger block.
            encoded[name] = spill.keep({"json": np.frombuffer(text, np.uint8).copy()})
        return encoded, len(samples["stack"])

    def _samples(self, hangs: pa.Table, node_of_hang: Ints) -> dict[str, Numbers]:
        """The hangs have the columns of SampleTexts."""
        annotations, platforms, runnables, dates = (
            rows_among(hangs[name], own) for name, own in vars(self._texts).items()
        )
        sample_of_hang, examples = encode_rows(node_of_hang, annotations, platforms, runnables)
        columns: dict[str, Numbers] = {
            "stack": node_of_hang[examples],
            "runnable": self._runnables[runnables[examples]],
            "annotations": self._annotation_rows[annotations[examples]],
            "platform": self._platforms[platforms[examples]],
        }
        for row, date in enumerate(self._texts.date.to_pylist()):
            weights, counts = (
                sum_by(sample_of_hang, numbers(hangs[name]) * (dates == row), len(examples))
                for name in ("weight", "count")
            )
            columns |= {f"ms {date}": weights / self._weight_per_unit, f"count {date}": counts}
        return columns

    def content(
        self, pieces: Sequence[EncodedPiece], node_count: int, sample_count: int, debug_names: Mapping[str, str]
    ) -> Json:
        """Return one entry of `threads`."""

        def column(name: str) -> LongArray:
            return LongArray(piece[name].read()["json"].data for piece in pieces)

        lib_rows, libs = encode_sorted(self._functions.libs)
        return {
            "name": self._name,
            "processType": "tab" if self._name == "Gecko_Child" else "default",
            "stringArray": list(self._strings),
            "libs": [_lib(name, debug_names.get(name, name)) for name in libs.to_pylist()],
            "funcTable": {
                "name": np.append(self._strings[ROOT_NAME], self._names),
                "lib": orjson.Fragment(rows_to_json(np.append(NONE, lib_rows))),
                "length": len(self._names) + FIRST_FUNCTION,
            },
            "stackTable": {
                "prefix": column("prefix"),
                "func": column("function"),
                "inlineDepth": column("inline_depth"),
                "inlineRatio": column("inline_ratio"),
                "length": node_count,
            },
            "annotationsTable": self._annotations,
            "sampleTable": {name: column(name) for name in ("stack", "runnable", "annotations", "platform")}
            | {"length": sample_count},
            "dates": [
                {
                    "date": date,
                    "sampleHangMs": column(f"ms {date}"),
                    "sampleHangCount": column(f"count {date}"),
                }
                for date in self._texts.date.to_pylist()
            ],
        }


def affected_clients(heaviest: pa.Table, functions: Functions, clients: int) -> Json:
    """`heaviest` has the `functions` and `clients` of the heaviest signatures, in order."""
    listed = heaviest[:AFFECTED_SIGNATURES]
    keys = map(canonical_key, functions.spell(Ragged.from_arrow(listed["functions"]).reversed()))
    return {"totalDistinct": clients, "bySignature": dict(zip(keys, listed["clients"].to_pylist(), strict=True))}


class _Strings(dict[str, int]):
    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]

    def rows(self, texts: pa.Array) -> Ints:
        return np.array([self.setdefault(text, len(self)) for text in texts.to_pylist()], np.int32)


def _lib(name: str, debug_name: str) -> Json:
    return {"name": name, "debugName": debug_name, "offset": 0, "path": "", "debugPath": debug_name, "arch": ""}


def _annotations(sets: list[str], strings: _Strings) -> tuple[Ints, Json]:
    """Return each set's last row in a table of linked lists, and that table."""
    rows: dict[tuple[int | None, int, int], int] = {}
    ends = []
    for text in sets:
        row = None
        for name, value in annotation_pairs(text):
            row = rows.setdefault((row, strings[name], strings[value]), len(rows))
        ends.append(NONE if row is None else row)
    columns: Json = {name: [row[n] for row in rows] for n, name in enumerate(("prefix", "name", "value"))}
    return np.array(ends, np.int32), columns | {"length": len(rows)}
