"""However a file was saved, its pings count alike."""

import gzip
import json

import pytest
import zstandard

from hang_assets.pipeline.ingestion import ingest
from hang_assets.sources.pings import cutting
from hang_assets.sources.pings.limits import MAX_PING_BYTES
from tests.support.pings import hang, lines, ping, write_pings
from tests.support.stores import DAY, build_days, daily_file, open_dataset, totals_by_stack

PINGS = [ping(hang('a "quoted} \\', f"é{n}", ms=200 + n)) for n in range(3)]
TOTALS = {f'a "quoted}} \\ > é{n}': (200 + n, 1) for n in range(3)}
CLEAN = lines(PINGS)
SPELLINGS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace(b"\n", b"\r\n"),
    "cr": CLEAN.replace(b"\n", b"\r"),
    "byte-order marks": b"\xef\xbb\xbf" + CLEAN.replace(b"\n{", b"\n\xef\xbb\xbf{"),
    "utf-16": CLEAN.decode().replace("\n", "\r\n").encode("utf-16"),
    "blank lines": b"\n \n" + CLEAN.replace(b"\n", b"\n\n"),
    "no final newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN[:99]) + gzip.compress(CLEAN[99:]),
    "zstd": zstandard.compress(CLEAN),
    "array": json.dumps(PINGS, ensure_ascii=False).encode(),
    "pretty array": gzip.compress(b"\xef\xbb\xbf" + json.dumps(PINGS, indent=2).replace("\n", "\r\n").encode()),
    "pretty pings": "\n".join(json.dumps(p, indent=1) for p in PINGS).encode(),
}


def write(folder, content, name="a.json"):
    (folder / "pings" / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / "pings" / name).write_bytes(content)


def quarantine(dataset):
    return [json.loads(line) for path in dataset.store.quarantine.glob("*") for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("piece_bytes", [cutting.PIECE_BYTES, 333])
@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_spellings(tmp_path, monkeypatch, content, piece_bytes):
    monkeypatch.setattr(cutting, "PIECE_BYTES", piece_bytes)
    write(tmp_path, content)
    dataset = build_days(tmp_path)
    assert (totals_by_stack(daily_file(dataset)), quarantine(dataset)) == (TOTALS, [])


def test_each_line_belongs_to_one_span_wherever_they_are_cut(tmp_path):
    content = b"a\n\nbcd\nefghijklm\nn"
    (tmp_path / "f").write_bytes(content)
    for size in range(1, len(content) + 1):
        found = []
        for start in range(0, len(content), size):
            with (tmp_path / "f").open("rb") as file:
                span = cutting.Span(start, min(start + size, len(content)))
                found += [line for block in cutting.read_span(file, span) for line in block.texts]
        assert found == content.splitlines()


def changed(old, new):
    return json.dumps(ping(hang("label"), client=77)).encode().replace(old, new)


BAD_LINES = {
    "not_json": [b"oops", changed(b"label", b"\\ud800"), changed(b"x", b"x")[:260], changed(b"200", b"NaN")],
    "invalid_utf8": [changed(b"label", b"\xff"), changed(b'"process"', b'"\xed\xa0\x80"')],
    "not_a_ping": [b"[1, 2]", b'{"other": 1}', b"null"],
    "too_deep": [changed(b'"default"', b"[" * 100_000 + b"]" * 100_000)],
    "too_large": [changed(b"label", b"x" * MAX_PING_BYTES)],
    "bad_build_id": [
        changed(b"20260401093000", build) for build in (b"", b"nightly", b"20260231", b"20161231", b"20260403")
    ],
    "no_hangs": [json.dumps(ping()).encode()],
}


@pytest.mark.parametrize("compress", [bytes, zstandard.compress])
def test_a_bad_line_is_quarantined_and_its_neighbours_count(tmp_path, monkeypatch, compress):
    monkeypatch.setattr(cutting, "PIECE_BYTES", 2**17)
    bad = [(reason, line) for reason, own in BAD_LINES.items() for line in own]
    write(tmp_path, compress(lines([bad[0][1], *PINGS[:2], *(line for _, line in bad[1:]), PINGS[2]])))
    dataset = build_days(tmp_path)
    assert totals_by_stack(daily_file(dataset)) == TOTALS
    kept = quarantine(dataset)
    assert [(line["line"], line["reason"]) for line in kept] == [
        (n + 3 if n else 1, bad[n][0]) for n in range(len(bad))
    ]
    assert {line["file"] for line in kept} == {str(tmp_path / "pings/a.json")}
    assert sum(dataset.manifest().quarantined(DAY).values()) == len(bad)
    assert "0000000077" not in str(kept)
    assert "<masked>" in kept[1]["text"]


def test_nesting_at_the_edge_of_the_limit_never_loses_the_file(tmp_path):
    nested = [b"[" * depth + b"]" * depth for depth in (490, *range(880, 1000, 3))]
    fields = (b'"annotations": %s, "process"', b'"stack": %s, "process"', b'"stack": [%s], "process"')
    write(tmp_path, lines([*PINGS, *(changed(b'"process"', field % value) for value in nested for field in fields)]))
    assert totals_by_stack(daily_file(build_days(tmp_path))).items() >= TOTALS.items()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(CLEAN)[:-12], "cut off"),
        (zstandard.compress(CLEAN)[:-5], "cut off"),
        (json.dumps(PINGS).encode()[:-1], "cut off"),
        (json.dumps(PINGS, indent=1).encode()[:-40], "cut off"),
        pytest.param(b"FUNC 0 1 0 f\n" * 9000, "none in its first 5,000 lines", id="symbols"),
        pytest.param(CLEAN + b"x\n" * 600_000, "past the limit of 500,000 lines", id="flood"),
        (b"date,ms\n1,2\n", "content but no pings"),
        (CLEAN.decode().encode("utf-16")[:-1], "UTF-16 text is cut off"),
    ],
)
def test_an_unreadable_file_is_named_and_the_others_count(tmp_path, content, cause):
    write(tmp_path, content)
    write_pings(tmp_path / "pings/b.jsonl", [ping(hang("other"))])
    dataset = build_days(tmp_path)
    assert totals_by_stack(daily_file(dataset)) == {"other": (200, 1)}
    ((file, message),) = ingest(dataset).unreadable.items()
    assert file.endswith("a.json")
    assert cause in message


def test_markers_and_empty_shards_are_skipped(tmp_path):
    for name, content in {
        "x/y/a": CLEAN,
        ".a.crc": b"?",
        "_SUCCESS": b"{}",
        "b": b"",
        "c": gzip.compress(b""),
        "d": b"\n",
    }.items():
        write(tmp_path, content, name)
    assert ingest(open_dataset(tmp_path)).unreadable == {}
    assert totals_by_stack(daily_file(build_days(tmp_path))) == TOTALS
