"""Check every invariant of a daily file's tables."""

import numpy as np

from hang_assets.stacks.columns import NONE, Ints, row_keys
from hang_assets.stacks.daily.reading import DailyTable, DailyThread


def unsafe_to_walk(thread: DailyThread) -> list[str]:
    """Find the faults that would send a reader out of a table or round in a circle."""
    strings = len(thread.strings)
    functions, stacks, notes, samples = thread.functions, thread.stacks, thread.annotations, thread.samples
    function_rows, stack_rows, note_rows = len(functions["name"]), len(stacks["func"]), len(notes["name"])
    # For each column: the rows of the table that it points into, and whether it may be null.
    targets: dict[str, tuple[DailyTable, dict[str, tuple[int, bool]]]] = {
        "funcTable": (functions, {"name": (strings, False), "lib": (len(thread.libs), True)}),
        "stackTable": (stacks, {"prefix": (stack_rows, True), "func": (function_rows, False)}),
        "annotationsTable": (notes, {"prefix": (note_rows, True), "name": (strings, False), "value": (strings, True)}),
        "sampleTable": (
            samples,
            {
                "stack": (stack_rows, True),
                "runnable": (strings, True),
                "annotations": (note_rows, True),
                "platform": (strings, True),
            },
        ),
    }
    faults = []
    for name, (table, columns) in targets.items():
        for column, (rows, nullable) in columns.items():
            values = table[column]
            if len(values) != thread.declared_lengths[name]:
                faults.append(f"{name}.{column} has {len(values)} rows, not {thread.declared_lengths[name]}")
            if outside := int(((values < (NONE if nullable else 0)) | (values >= rows)).sum()):
                faults.append(f"{name}.{column} has {outside} indices out of range")
        # With every prefix before its row there can be no cycle.
        if "prefix" in table and (late := int((table["prefix"][1:] >= np.arange(1, len(table["prefix"]))).sum())):
            faults.append(f"{name} has {late} rows whose prefix does not come before them, which allows a cycle")
    if len(notes["prefix"]) and notes["prefix"][0] != NONE:
        faults.append("annotationsTable's first row has a prefix, which allows a cycle")
    faults += [
        f"the values for {day.date} outnumber the samples, or are negative"
        for day in thread.dates
        if any(len(values) > len(samples["stack"]) or (values < 0).any() for values in (day.ms, day.count))
    ]
    return faults


def integrity_faults(thread: DailyThread) -> list[str]:
    """Check what the files that we write guarantee. Mozilla's own are only safe to walk."""
    if faults := unsafe_to_walk(thread):
        return faults
    functions, stacks, samples = thread.functions, thread.stacks, thread.samples
    for name, column in (("stackTable.prefix", stacks["prefix"]), ("funcTable.lib", functions["lib"])):
        if np.flatnonzero(column == NONE).tolist() != [0]:
            faults.append(f"{name} must be null for the root, and only there")
    required = (samples["stack"], samples["runnable"], samples["platform"], thread.annotations["value"])
    if any((column == NONE).any() for column in required):
        faults.append("a sample has a null stack, runnable, platform or annotation value")
    if any(not len(day.ms) == len(day.count) == len(samples["stack"]) for day in thread.dates):
        faults.append("the values are not parallel to sampleTable")
    repeats = {
        "stringArray": len(thread.strings) - len(set(thread.strings)),
        "libs": len(thread.libs) - len(set(thread.libs)),
        "funcTable": _repeated_rows(*functions.values()),
        "stackTable": _repeated_rows(*stacks.values()),
        "annotationsTable": _repeated_rows(*thread.annotations.values()),
        "sampleTable": _repeated_rows(*samples.values()),
    }
    return faults + [f"{name} has {count} duplicate rows" for name, count in repeats.items() if count]


def _repeated_rows(*columns: Ints) -> int:
    keys = row_keys(*(column - NONE for column in columns))[0]
    keys.sort()
    return int(np.count_nonzero(keys[1:] == keys[:-1]))
