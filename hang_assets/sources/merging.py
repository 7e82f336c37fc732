"""Join a build date's tables, and take pings out of them. Nothing of a ping that is taken out stays behind."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from hang_assets.sources.tables import DayTables
from hang_assets.stacks.columns import Ints, Mask, encode, encode_rows, numbers, whole
from hang_assets.stacks.ragged import Ragged


def merge_tables(parts: Sequence[DayTables]) -> DayTables:
    """Put the pings end to end, and list each distinct frame once."""
    if len(parts) == 1:
        return parts[0]
    pings, hangs, frames = (_joined([getattr(part, name) for part in parts]) for name in ("pings", "hangs", "frames"))
    hang_counts = [len(part.hangs) for part in parts]
    first_ping = np.repeat(np.cumsum([0, *(len(part.pings) for part in parts[:-1])]), hang_counts)
    first_frame = np.repeat(np.cumsum([0, *(len(part.frames) for part in parts[:-1])], dtype=np.int32), hang_counts)
    stacks = Ragged.from_packed(hangs["stack"])
    stacks = Ragged(stacks.offsets, stacks.values + stacks.spread(first_frame))
    if len(frames):
        distinct_frame, examples = encode_rows(*(encode(column)[0] + 1 for column in frames.columns))
        stacks, frames = stacks.map(distinct_frame), frames.take(examples)
    return DayTables(pings, _renumbered(hangs, numbers(hangs["ping"]) + first_ping, stacks), frames)


def keep_pings(tables: DayTables, kept: Mask) -> DayTables:
    hangs = tables.hangs.filter(kept[numbers(tables.hangs["ping"])])
    stacks = Ragged.from_packed(hangs["stack"])
    used = np.zeros(len(tables.frames), np.bool_)
    used[stacks.values] = True
    hangs = _renumbered(hangs, (np.cumsum(kept) - 1)[numbers(hangs["ping"])], stacks.map(np.cumsum(used) - 1))
    return DayTables(*map(without_unused_text, (tables.pings.filter(kept), hangs, tables.frames.filter(used))))


def without_unused_text(table: pa.Table) -> pa.Table:
    """Shrink each column's dictionary, since Parquet would also store the values that no row has any more."""

    def shrunk(column: pa.Array) -> pa.Array:
        if not pa.types.is_dictionary(column.type):
            return column
        used = column.indices.dictionary_encode()
        return pa.DictionaryArray.from_arrays(used.indices, column.dictionary.take(used.dictionary))

    return pa.table([shrunk(whole(column)) for column in table.columns], schema=table.schema)


def _joined(tables: Sequence[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables).unify_dictionaries().combine_chunks()


def _renumbered(hangs: pa.Table, ping_of_hang: Ints, stacks: Ragged) -> pa.Table:
    for name, column in (("ping", pa.array(ping_of_hang.astype(np.int32))), ("stack", stacks.packed())):
        hangs = hangs.set_column(hangs.schema.get_field_index(name), name, column)
    return hangs
