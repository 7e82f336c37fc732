"""Give notice of what would pass for a change in the product, and is only one in the data."""

import datetime as dt
from collections.abc import Iterator, Sequence
from itertools import pairwise

from hang_assets.history.causes.evidence import Evidence
from hang_assets.history.finding import Finding, Pattern
from hang_assets.history.rates.symbols import SymbolLevel, normal_level
from hang_assets.history.rates.window import HistoryDay, window_up_to
from hang_assets.history.volume import DayVolume, judge_volumes
from hang_assets.stacks.naming import id_text
from hang_assets.stacks.units import format_amount, weight_per_unit

_FEWEST_PINGS, _FEWEST_PINGS_SHARE = 20, 0.05
"""A platform with neither can lose its symbols through one local build."""
LOUD_SHARE, LOUD_HANGS = 0.01, 100
"""Loud clients get a notice from this share of a thread's hangs, and this many, in one hotspot."""


def volume_notices(days: Sequence[HistoryDay], max_factor: float) -> list[Finding]:
    """Return a notice for each jump in volume. It ends on the day that undoes the jump."""
    sizes = [DayVolume(day.date, day.basis.kind, day.size, day.is_filling) for day in days]
    judged, notices = judge_volumes(sizes, max_factor), {}
    for day in days:
        if not (volume := judged.get(day.date)):
            continue
        if volume.jumped_on == day.date:
            noun = day.basis.traits.recordings if day.basis.traits.has_recordings else "hangs in lesser hotspots"
            summary = (
                f"There were {day.size:,.0f} {noun}, where about {volume.expected:,.0f} were due. Rates allow for it."
            )
            notices[day.date] = notice("volume", day, volume.compared_with, summary)
        elif volume.undoes:
            notices[volume.undoes].recovered = day.date
    return list(notices.values())


def basis_notices(days: Sequence[HistoryDay]) -> Iterator[Finding]:
    for earlier, day in pairwise(days):
        if earlier.era != day.era:
            what = "source" if earlier.basis.kind != day.basis.kind else "rules"
            yield notice(
                "basis", day, earlier.date, f"The {what} changed, so earlier rates are not compared with these."
            )


def symbol_notices(days: Sequence[HistoryDay]) -> list[Finding]:
    notices: list[Finding] = []
    lost: dict[str, tuple[Finding, SymbolLevel]] = {}
    for day in days:
        window = window_up_to(days, day)
        for platform, level in day.symbols.items():
            if platform in lost and level.is_like(lost[platform][1]):
                lost.pop(platform)[0].recovered = day.date
            pings = day.basis.platform_pings.get(platform, 0)
            earlier = [other.symbols[platform] for other in window.days[:-1] if platform in other.symbols]
            if platform in lost or not earlier or pings < min(_FEWEST_PINGS, _FEWEST_PINGS_SHARE * day.basis.pings):
                continue
            normal = normal_level(earlier)
            if level.is_like(normal) or level.is_like(earlier[-1]) or any(n.recovered == day.date for n in notices):
                continue
            summary = (
                f"Symbols were {'lost' if level < normal else 'added'} on {platform}: {level.share:.0%} of frames have "
                f"one, against {normal.share:.0%}. Its days with and without them are not compared."
            )
            notices.append(notice("symbols", day, window.dates[-2], summary))
            notices[-1].platform, lost[platform] = platform, (notices[-1], normal)
    return notices


def loud_client_notices(days: Sequence[HistoryDay], thread: str, evidence: Evidence) -> list[Finding]:
    """Tell of each day's loudest. Days in a row with the same hotspot make one notice."""
    notices: list[Finding] = []
    for position, day in enumerate(days):
        hotspot, going_on = None, notices[-1] if notices and not notices[-1].recovered else None
        if sums := evidence.hotspots(day.date):
            counts = sums.columns["loud_count"]
            row = int(counts.argmax())
            share = counts[row] / ((counts.sum() + sums.columns["count"].sum()) or 1)
            hotspot = int(sums.ids[row]) if counts[row] >= LOUD_HANGS and share >= LOUD_SHARE else None
        if going_on and (hotspot is None or going_on.hotspot != id_text(hotspot)):
            going_on.recovered, going_on = day.date, None
        if sums and hotspot is not None and not going_on and (own := evidence.day(day.date)):
            total = format_amount(sums.columns["loud_weight"][row] / weight_per_unit(day.unit), day.unit)
            clients = int(sums.columns["loud_clients"][row])
            senders = "One client" if clients == 1 else f"{clients} clients"
            summary = (
                f"{senders} sent {counts[row]:,.0f} of its hangs ({total}), {share:.0%} of the thread's. "
                "They are left out of findings."
            )
            loud = notice("loud_client", day, days[position - 1].date if position else None, summary)
            loud.thread, loud.hotspot, loud.clients = thread, id_text(hotspot), clients
            loud.function = own.name(hotspot)
            notices.append(loud)
    return notices


def notice(pattern: Pattern, day: HistoryDay, last_good: dt.date | None, summary: str) -> Finding:
    return Finding(
        kind="data",
        pattern=pattern,
        onset=day.date,
        last_good=last_good,
        raised=day.date,
        unit=day.unit,
        summary=summary,
    )
