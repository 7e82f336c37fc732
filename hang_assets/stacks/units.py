"""A unit says what a weight measures. Weights are always whole numbers, so that sums do not depend on their order."""

from typing import Literal

Unit = Literal["ms", "samples", "bytes", "allocations", "events"]

MICROSECONDS_PER_MS, MICROSECONDS_PER_SECOND, MS_PER_HOUR = 1000, 1_000_000, 3_600_000


def weight_per_unit(unit: Unit) -> int:
    """Return the stored weight of one unit. Time is stored in microseconds, and everything else as it is."""
    return MICROSECONDS_PER_MS if unit == "ms" else 1


def format_amount(amount: float, unit: Unit) -> str:
    """Write an amount, given in `unit`, as people read it: `1.5 min`, `3.2 MiB`, `1,204 samples`."""
    scales = {
        "ms": (("h", 3_600_000), ("min", 60_000), ("s", 1000)),
        "bytes": (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)),
    }
    for name, size in scales.get(unit, ()):
        if abs(amount) >= size:
            return f"{amount / size:,.1f} {name}"
    return f"{amount:,.0f} {unit}" if abs(amount) >= 10 or amount == round(amount) else f"{amount:.2g} {unit}"
