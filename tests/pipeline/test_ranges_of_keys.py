"""Copies are chosen a range of keys at a time, and the size of a range changes nothing."""

import pytest

from hang_assets.pipeline.ingestion import copies, ingest
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import DAY, open_dataset, stored_totals


@pytest.mark.parametrize("at_once", [1, 7, copies.COPIES_AT_ONCE])
def test_each_ping_counts_once_and_a_correction_wins(tmp_path, monkeypatch, at_once):
    monkeypatch.setattr(copies, "COPIES_AT_ONCE", at_once)
    dataset = open_dataset(tmp_path)

    def write(name, documents, ms):
        write_pings(tmp_path / "pings" / name, [ping(hang("f", ms=ms), document=n, client=n) for n in documents])

    write("a", [*range(1, 21), 3], 200)
    write("b", range(11, 31), 200)
    ingest(dataset)
    assert (stored_totals(dataset), dataset.manifest().duplicates) == ({DAY: 30 * 200}, {DAY: 11})
    write("c", range(26, 36), 300)
    ingest(dataset)
    assert stored_totals(dataset) == {DAY: 25 * 200 + 10 * 300}
