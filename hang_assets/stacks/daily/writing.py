"""Lay out a thread's day as the content of a daily file."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import orjson
import pyarrow as pa

from hang_assets.spill import Columns, SpilledRows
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

ReadNodes = Callable[[str], Iterable[Numbers]]
"""It is given the name of a column of a CallTree's table, and yields that column in pieces."""


@dataclass(frozen=True)
class SampleTexts:
    """These are the sorted texts that a thread's hangs have in the columns of the same names."""

    annotations: pa.Array
    platform: pa.Array
    runnable: pa.Array
    date: pa.Array


class ThreadLayout:
    """It numbers a thread's strings first, so that its pieces can be summed into samples in any order."""

    def __init__(self, name: str, functions: Functions, texts: SampleTexts, weight_per_unit: int) -> None:
        self._name, self._functions, self._texts, self._weight_per_unit = name, functions, texts, weight_per_unit
        self._strings = _Strings({ROOT_NAME: 0})
        self._names = self._strings.rows(functions.names)
        self._annotation_rows, self._annotations = _annotations(texts.annotations.to_pylist(), self._strings)
        self._runnables, self._platforms = map(self._strings.rows, (texts.runnable, texts.platform))

    def samples(self, hangs: pa.Table, node_of_hang: Ints) -> Columns:
        """Sum some hangs, among which are all that have their nodes. They have the columns of SampleTexts."""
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
        self, read_nodes: ReadNodes, node_count: int, samples: Sequence[SpilledRows], debug_names: Mapping[str, str]
    ) -> Json:
        """Return one entry of `threads`."""

        def sample_column(name: str, encoded: Callable[[Numbers], bytes] = rows_to_json) -> LongArray:
            return LongArray(encoded(piece.read(name)[name]) for piece in samples)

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
                "prefix": LongArray(map(rows_to_json, read_nodes("prefix"))),
                "func": LongArray(to_json(functions + FIRST_FUNCTION) for functions in read_nodes("function")),
                "inlineDepth": LongArray(map(to_json, read_nodes("inline_depth"))),
                "inlineRatio": LongArray(map(to_json, read_nodes("inline_ratio"))),
                "length": node_count,
            },
            "annotationsTable": self._annotations,
            "sampleTable": {name: sample_column(name) for name in ("stack", "runnable", "annotations", "platform")}
            | {"length": sum(map(len, samples))},
            "dates": [
                {
                    "date": date,
                    "sampleHangMs": sample_column(f"ms {date}", to_json),
                    "sampleHangCount": sample_column(f"count {date}", to_json),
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
