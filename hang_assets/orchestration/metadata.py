"""What each asset shows of itself in the Dagster UI. Names from pings go into tables, never into Markdown."""

from collections.abc import Sequence
from typing import Any

import dagster as dg

from hang_assets.history.finding import Finding
from hang_assets.stacks.units import Unit, format_amount, weight_per_unit
from hang_assets.warehouse.records import ArtifactsRecord, GroupsRecord, HistoryRecord, ProcessedRecord, RawRecord

Metadata = dict[str, Any]
SHOWN_MISSING_MODULES = 10
SHOWN_FINDINGS = 25


def table(columns: Sequence[str], rows: Sequence[Sequence[str | float]]) -> dg.TableMetadataValue | str:
    if not rows:
        return "none"
    schema = dg.TableSchema([dg.TableColumn(name) for name in columns])
    return dg.MetadataValue.table([dg.TableRecord(dict(zip(columns, row, strict=True))) for row in rows], schema)


def raw_metadata(raw: RawRecord) -> Metadata:
    return {
        "dagster/partition_row_count": raw.pings,
        raw.kind: raw.pings,
        "hangs read": round(raw.read.count),
        "clients": raw.clients,
        "duplicates dropped": raw.duplicates,
        "quarantined": table(("reason", "lines"), list(raw.quarantined.items())),
    }


def processed_metadata(processed: ProcessedRecord, unit: Unit) -> Metadata:
    threads = [(t.name, round(t.totals.count), _amount(t.totals.weight, unit), t.signatures) for t in processed.threads]
    rejected = [(reason, round(t.count), _amount(t.weight, unit)) for reason, t in processed.rejected.items()]
    coverage = [(platform, c.frames, f"{c.share:.1%}") for platform, c in processed.coverage.items()]
    missing = [(m.debug_name, m.debug_id, m.addresses) for m in processed.symbols.missing[:SHOWN_MISSING_MODULES]]
    return {
        "hangs": round(processed.counted.count),
        f"total {unit}": processed.counted.weight / weight_per_unit(unit),
        "threads": table(("thread", "hangs", "total", "signatures"), threads),
        "rejected": table(("reason", "hangs", "total"), rejected),
        "symbol coverage": table(("platform", "frames in own libs", "with a symbol"), coverage),
        "addresses": processed.symbols.addresses,
        "addresses without a symbol": processed.symbols.unresolved,
        "modules without symbols": processed.symbols.missing_count,
        "first of those modules": table(("module", "debug id", "addresses"), missing),
    }


def groups_metadata(groups: GroupsRecord, unit: Unit) -> Metadata:
    top = [(g.thread, _amount(g.totals.weight, unit), round(g.totals.count), g.members, g.name) for g in groups.top]
    return {
        "groups": sum(groups.groups.values()),
        "top groups": table(("thread", "total", "hangs", "members", "group"), top),
    }


def published_metadata(published: ArtifactsRecord) -> Metadata:
    files = [(name.rpartition("/")[2], format_amount(size, "bytes")) for name, size in published.files.items()]
    return {"bytes": sum(published.files.values()), "files": table(("file", "size"), files)}


def history_metadata(history: HistoryRecord) -> Metadata:
    return {
        "hotspots": sum(history.hotspots.values()),
        "threads": table(("thread", "hotspots"), list(history.hotspots.items())),
    }


def findings_metadata(findings: Sequence[Finding]) -> Metadata:
    rows = [(f.kind, f.thread, str(f.onset), f.function, f.summary) for f in findings if not f.recovered]
    return {
        "open regressions": sum(kind == "regression" for kind, *_ in rows),
        "findings": len(findings),
        "first of those that stand": table(("kind", "thread", "onset", "function", "what"), rows[:SHOWN_FINDINGS]),
    }


def _amount(weight: int, unit: Unit) -> str:
    return format_amount(weight / weight_per_unit(unit), unit).replace(" ", "\N{NO-BREAK SPACE}")
