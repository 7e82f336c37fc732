"""Turn the text that a frame stands for into a *chain*: its function, then each function inlined at that address."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.stacks.columns import NONE, Ints, decode, encode, encode_rows, index_ranges, numbers, whole
from hang_assets.stacks.functions import FRAME_SEPARATOR, Functions, split_places
from hang_assets.stacks.identity import identify
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import Calls


@dataclass(frozen=True)
class Chains:
    chain_of_frame: Ints
    chains: Ragged
    """The values are rows of `functions`."""
    functions: Functions


def chains_of(texts: pa.Array, places: pa.Array, libs: pa.Array, rules: Rules) -> Chains:
    """Each column has a row for each frame. A text and a place are joined as a symbol file's answers are."""
    (text_rows, text_names, names), (place_rows, place_parts, known_places) = _split(texts), _split(places)
    lib_rows, distinct_libs = encode(libs)
    chain_of_frame, examples = encode_rows(text_rows, place_rows + 1, lib_rows)
    chains, has_place = text_names.take(text_rows[examples]), place_rows[examples] != NONE
    lib_of, place_of = chains.spread(lib_rows[examples]), np.full(len(chains.values), len(known_places), np.int32)
    place_of[chains.spread(has_place)] = place_parts.take(place_rows[examples][has_place]).values

    files, lines = split_places(pa.concat_arrays([known_places, pa.array([""], known_places.type)]))
    spelling_of, first = encode_rows(chains.values, lib_of, place_of)
    spellings = Functions(
        names.take(chains.values[first]),
        decode(lib_of[first], distinct_libs),
        files.take(place_of[first]),
        lines.take(place_of[first]),
    )
    function_of_spelling, functions = identify(spellings, rules)
    # Chains that differ only in their lines are one from here on.
    merged, distinct = Ragged.of(chains.lengths, function_of_spelling[spelling_of]).distinct()
    return Chains(merged[chain_of_frame], distinct, functions)


def _split(joined: pa.Array) -> tuple[Ints, Ragged, pa.Array]:
    """Return each text's row among the distinct ones, those as rows of their distinct parts, and the parts."""
    rows, texts = encode(joined)
    split = pc.split_pattern(texts, FRAME_SEPARATOR)
    part_rows, parts = encode(split.flatten())
    return rows, Ragged.of(numbers(split.value_lengths()), part_rows), parts


def merge_chains(sections: Sequence[Chains]) -> tuple[list[Ints], Ragged, Calls]:
    """Return the merged chain of each section's frames, and the merged chains as rows of their calls."""
    tables = pa.concat_tables(section.functions.to_table() for section in sections)
    rows, functions = Functions.intern(
        *(tables[name] for name in ("name", "lib")), *map(whole, tables.select(["file", "line"]))
    )
    own_rows = np.split(rows, np.cumsum([len(section.functions) for section in sections]))
    merged, chains = Ragged.concat(
        [own.chains.map(rows) for own, rows in zip(sections, own_rows, strict=False)]
    ).distinct()
    own_chains = np.split(merged, np.cumsum([len(section.chains) for section in sections]))
    depths = index_ranges(np.zeros(len(chains), np.int64), chains.lengths).astype(np.int32)
    call_of, examples = encode_rows(chains.values, depths)
    return (
        [rows[section.chain_of_frame] for section, rows in zip(sections, own_chains, strict=False)],
        Ragged(chains.offsets, call_of),
        Calls(functions, chains.values[examples], depths[examples]),
    )
