"""A file that only grows is parsed from where the last run stopped, and counts as if it had been read at once."""

import datetime as dt
import json
import random

import pytest

from hang_assets.pipeline.ingestion import growth, ingest
from hang_assets.sources.pings.shapes import PingReader
from hang_assets.warehouse.ingested.input_log import read_input_log
from hang_assets.warehouse.ingested.quarantine import read_quarantine
from tests.support.pings import hang, ping
from tests.support.stores import DAY, open_dataset, stored_totals


@pytest.fixture(autouse=True)
def parsed(monkeypatch):
    """It lists the lines that were parsed."""
    texts, read = [], PingReader.read
    monkeypatch.setattr(growth, "MIN_BYTES", 0)
    monkeypatch.setattr(PingReader, "read", lambda self, text, *rest: texts.append(text) or read(self, text, *rest))
    return texts


def line(document, ms=200, date=DAY):
    return json.dumps(ping(hang("f", ms=ms), date=date, document=document, client=1)).encode()


def run(folder, content):
    dataset = open_dataset(folder)
    (folder / "pings/log.jsonl").write_bytes(content)
    assert ingest(dataset).unreadable == {}
    return dataset


def outcome(dataset):
    (file,) = read_input_log(dataset.store).files.values()
    quarantined = [
        (each.line, each.text) for path in dataset.store.quarantine_files() for each in read_quarantine(path)
    ]
    return stored_totals(dataset), dataset.manifest().duplicates, quarantined, file.digest, file.days


@pytest.mark.parametrize("seed", range(4))
def test_a_file_that_is_cut_anywhere_as_it_grows_ends_as_one_read_whole(tmp_path, parsed, seed):
    draw, end = random.Random(seed), [b"\n", b"\r\n"][seed % 2]
    sound = [line(number, 200 + number, DAY + dt.timedelta(days=number % 2)) for number in range(1, 8)]
    lines = [sound[0], *draw.choices([*sound, b"", b"{broken"], k=12)]
    content = end.join(lines) + end
    line_ends = [len(end.join(lines[:count])) + draw.randrange(2) for count in draw.sample(range(1, 13), 3)]
    cuts = sorted({*line_ends, *draw.sample(range(len(sound[0]), len(content)), 3), len(content)})
    for cut in cuts:
        grown = run(tmp_path / "grown", content[:cut])
    assert len(parsed) <= len(lines) + len(cuts)
    assert outcome(grown) == outcome(run(tmp_path / "whole", content))


def test_a_correction_among_the_earlier_lines_is_read(tmp_path):
    run(tmp_path, b"\n".join([line(1), line(2), b""]))
    assert stored_totals(run(tmp_path, b"\n".join([line(1, ms=900), line(2), line(3), b""]))) == {DAY: 1300}


def test_what_is_joined_to_a_last_line_without_an_end_is_not_passed_over(tmp_path):
    run(tmp_path, line(1) + b"\n" + line(2))
    assert run(tmp_path, line(1) + b"\n" + line(2) + line(3)).manifest().quarantined(DAY).values()


def test_a_line_that_is_being_written_during_a_run_is_left_to_the_next(tmp_path, parsed, monkeypatch):
    content, check = b"\n".join([line(1), line(2), line(3), b""]), growth._checked

    def written_meanwhile(*arguments):
        (tmp_path / "pings/log.jsonl").write_bytes(content)
        return check(*arguments)

    monkeypatch.setattr(growth, "_checked", written_meanwhile)
    dataset = run(tmp_path, content[: len(content) // 2])
    assert stored_totals(dataset) == {DAY: 200}
    ingest(dataset)
    assert (stored_totals(dataset), len(parsed)) == ({DAY: 600}, 3)
