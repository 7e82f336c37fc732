"""Write a thread's profile as the content of a daily file."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import xxhash

from hang_assets.stacks.annotations import annotation_pairs
from hang_assets.stacks.columns import NONE, Ints, Numbers, distinct_by, encode_rows, encode_sorted, numbers, sum_by
from hang_assets.stacks.functions import canonical_key
from hang_assets.stacks.thread_profile import ThreadProfile

ROOT_NAME = "(root)"
FIRST_FUNCTION = 1
"""Row 0 of `funcTable` is the root's, so a profile's functions stand one row later."""
AFFECTED_SIGNATURES = 500
"""Keys are long, so clients are listed for only the heaviest signatures."""

Json = dict[str, Any]


class _Strings(dict[str, int]):
    def __missing__(self, text: str) -> int:
        self[text] = len(self)
        return self[text]

    def rows(self, texts: pa.Array) -> Ints:
        return np.array([self[text] for text in texts.to_pylist()], np.int32)


def thread_content(
    profile: ThreadProfile,
    *,
    dates: pa.Array,
    runnables: pa.Array,
    debug_names: Mapping[str, str],
    weight_per_unit: int,
) -> Json:
    """Return one entry of `threads`. `dates` and `runnables` have a row for each hang, spelled as in the file."""
    strings = _Strings({ROOT_NAME: 0})
    tree, hangs = profile.tree, profile.hangs
    lib_rows, libs = encode_sorted(profile.functions.libs)
    names = strings.rows(profile.functions.names)
    annotation_codes, annotation_sets = encode_sorted(hangs["annotations"])
    annotation_rows, annotations_table = _annotations(annotation_sets.to_pylist(), strings)
    platform_codes, platforms = encode_sorted(hangs["platform"])
    runnable_codes, runnables = encode_sorted(runnables)
    sample_of_hang, examples = encode_rows(profile.signature_of_hang, annotation_codes, platform_codes, runnable_codes)
    samples = {
        "stack": profile.signature_nodes[profile.signature_of_hang[examples]],
        "runnable": strings.rows(runnables)[runnable_codes[examples]],
        "annotations": with_nulls(annotation_rows[annotation_codes[examples]]),
        "platform": strings.rows(platforms)[platform_codes[examples]],
        "length": len(examples),
    }
    date_codes, dates = encode_sorted(dates)

    def sums(column: str, date_code: int) -> Numbers:
        return sum_by(sample_of_hang, numbers(hangs[column]) * (date_codes == date_code), len(examples))

    return {
        "name": profile.name,
        "processType": "tab" if profile.name == "Gecko_Child" else "default",
        "stringArray": list(strings),
        "libs": [_lib(name, debug_names.get(name, name)) for name in libs.to_pylist()],
        "funcTable": {
            "name": np.append(strings[ROOT_NAME], names),
            "lib": with_nulls(np.append(NONE, lib_rows)),
            "length": len(names) + FIRST_FUNCTION,
        },
        "stackTable": {
            "prefix": with_nulls(tree.prefix),
            "func": tree.function + FIRST_FUNCTION,
            "inlineDepth": tree.inline_depth,
            "inlineRatio": tree.inline_ratio,
            "length": len(tree.prefix),
        },
        "annotationsTable": annotations_table,
        "sampleTable": samples,
        "dates": [
            {"date": date, "sampleHangMs": sums("weight", n) / weight_per_unit, "sampleHangCount": sums("count", n)}
            for n, date in enumerate(dates.to_pylist())
        ],
    }


def affected_clients(profile: ThreadProfile) -> Json | None:
    """Return None where no hang has a client."""
    clients = profile.client_of_hang
    if (clients == NONE).all():
        return None
    heaviest = np.argsort(-profile.weights, kind="stable")[:AFFECTED_SIGNATURES]
    counts = distinct_by(profile.signature_of_hang, clients, len(profile.signatures))[heaviest]
    keys = map(canonical_key, profile.functions.spell(profile.signatures.take(heaviest).reversed()))
    return {"totalDistinct": int(clients.max()) + 1, "bySignature": dict(zip(keys, counts.tolist(), strict=True))}


def to_json(content: object) -> bytes:
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


def json_with_uuid(content: Json) -> list[bytes | memoryview]:
    """Return the file in pieces, led by a `uuid` that depends on nothing but the rest."""
    body = to_json(content)
    return [b'{"uuid":"%s",' % xxhash.xxh3_128_hexdigest(body).encode(), memoryview(body)[1:]]


def with_nulls(rows: Ints) -> orjson.Fragment:
    """Return a column of row numbers as JSON, with null for NONE."""
    return orjson.Fragment(to_json(rows).replace(b"%d" % NONE, b"null"))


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
