"""Find the function that a user means by a part of its name."""

import datetime as dt
import re
from collections.abc import Iterable

import pyarrow.compute as pc

from hang_assets.errors import UsageError
from hang_assets.warehouse.history import History
from hang_assets.warehouse.tables import Table
from hang_assets.workers import map_in_threads

_LISTED = 5


def function_named(
    history: History, typed: str, table: Table, dates: Iterable[dt.date], thread: str | None
) -> str | None:
    """Search the `name` column of a table. The closest kind of match decides, and it must fit one function alone."""

    def containing(date: dt.date) -> set[str]:
        found = (history.table(date, name, table, ["name"]) for name in history.threads if thread in (None, name))
        columns = (rows["name"] for rows in found if rows)
        return {name for c in columns for name in c.filter(pc.match_substring(c, typed, ignore_case=True)).to_pylist()}

    names = set().union(*map_in_threads(containing, list(dates), history.dataset.workspace.workers)) if typed else ()
    part = re.escape(typed)
    whole, own_name = rf"\A{part}\Z", rf"\A(?:\S*(?:::|[.#]))?{part}(?: |\Z)"
    for pattern in (whole, own_name, f"(?i){own_name}", part, ""):
        matches = sorted(filter(re.compile(pattern).search, names), key=lambda name: (len(name), name))
        if len(matches) == 1:
            return matches[0]
        if matches:
            listed = "; ".join(matches[:_LISTED]) + ("; and more" if len(matches) > _LISTED else "")
            raise UsageError(f"{typed!r} fits {len(matches):,} functions: {listed}. Give more of its name.")
    return None
