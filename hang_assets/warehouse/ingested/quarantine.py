"""The quarantine has one file for each input file with lines that could not be counted."""

import datetime as dt
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from hang_assets.sources.pings.quarantine import QuarantinedLine
from hang_assets.storage.atomic import replacing_file

_decode = msgspec.json.Decoder(QuarantinedLine).decode


class QuarantineSummary(Struct):
    size: int = 0
    days: dict[dt.date, dict[str, int]] = {}
    """It counts each day's lines by reason."""

    def count(self, line: QuarantinedLine) -> None:
        if line.day:
            reasons = self.days.setdefault(line.day, {})
            reasons[line.reason] = reasons.get(line.reason, 0) + 1


def read_quarantine(path: Path) -> Iterator[QuarantinedLine]:
    """Yield the records that are whole. A file that is gone has none."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        for text in file:
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                yield _decode(text)


def summarize_quarantine(path: Path) -> QuarantineSummary:
    summary = QuarantineSummary(path.stat().st_size)
    for line in read_quarantine(path):
        summary.count(line)
    return summary


def write_quarantine(path: Path, lines: Iterable[QuarantinedLine]) -> QuarantineSummary | None:
    """Replace the file. With no lines, remove it and return None."""
    summary = QuarantineSummary()
    with replacing_file(path) as file:
        for line in lines:
            summary.count(line)
            summary.size += file.write(msgspec.json.encode(line) + b"\n")
    if not summary.size:
        path.unlink()
        return None
    return summary
