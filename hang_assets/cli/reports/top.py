"""Print a day's heaviest hotspots, with only the columns that its source can fill."""

from collections.abc import Sequence

from hang_assets.cli.reports.table import Row, print_rows
from hang_assets.queries.top import TopHotspot
from hang_assets.stacks.traits import Traits
from hang_assets.stacks.units import format_amount


def print_top(hotspots: Sequence[TopHotspot], traits: Traits) -> None:
    has_threads = len({hotspot.thread for hotspot in hotspots}) > 1
    rows = [
        Row(
            hotspot.function,
            {
                ">total": _total(hotspot),
                ">share": f"{hotspot.share:.1%}",
                ">hangs": f"{hotspot.hangs:,.0f}" if traits.counts_hangs else "",
                ">clients": f"{hotspot.clients:,}" if traits.has_clients and hotspot.clients is not None else "",
                "thread": hotspot.thread if has_threads else "",
                "hotspot": hotspot.id,
            },
        )
        for hotspot in hotspots
    ]
    print_rows(rows, dispensable=["hotspot", ">clients", ">hangs"])


def _total(hotspot: TopHotspot) -> str:
    total = format_amount(hotspot.total, hotspot.unit)
    return f"{total} ± {format_amount(hotspot.margin, hotspot.unit)}" if hotspot.margin else total
