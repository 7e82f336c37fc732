"""Damage to a warehouse, of the kind that the blocking checks exist to catch."""

import pyarrow as pa

from hang_assets.storage.files import read_table, write_table


def misstate_first_ping(dataset, date):
    """It then states more hang time than its hangs have, so `conservation` fails until it is corrected."""
    path = next(dataset.store.day("ingested", date).glob("*.pings.parquet"))
    pings = read_table(path)
    first, *rest = pings["weight"].to_pylist()
    weights = pa.array([first + 1000, *rest], pings["weight"].type)
    write_table(path, pings.set_column(pings.column_names.index("weight"), "weight", weights))
