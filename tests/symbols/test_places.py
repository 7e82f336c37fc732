"""A function's file and line, and a build's revision, from Breakpad's records."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hang_assets.errors import HangAssetsError
from hang_assets.symbols.breakpad import look_up
from hang_assets.symbols.module import Module
from hang_assets.symbols.stores import SymbolStores
from hang_assets.warehouse import tables
from hang_assets.warehouse.paths import thread_folder
from hang_assets.warehouse.records import ProcessedRecord, read_record
from tests.support.pings import hang, ping, symbol_text, write_pings, write_symbols
from tests.support.stores import DAY, build_days

REPOSITORY, REVISION = "hg:hg.example/central", "c4fe2b219941"
RECORDS = (
    f"FILE 1 {REPOSITORY}:dom/Node.cpp:{REVISION}",
    "FILE 7 c:\\tools\\vector",
    *(f"FILE {n} git:github.com/rust-lang/rust:library/core/{n}.rs:0123456789ab" for n in (8, 9)),
    "INLINE_ORIGIN 0 size()",
    f"FUNC 100 40 0 Walk<{'Long, ' * 30}>()",
    "INLINE 0 12 1 0 110 10",
    "100 10 11 1",
    "110 10 700 7",
    "130 10 14 1",
    "PUBLIC 200 0 Bare",
    "FUNC 300 10 0 Last()",
    "300 10 20 1",
    *[f"STACK CFI INIT 100 40 {'.cfa: $rsp 8 + ' * 9}"] * 9,
)


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    path = tmp_path_factory.mktemp("places") / "a.sym"

    def places(records, *offsets, line_end="\n"):
        path.unlink(missing_ok=True)
        path.write_text(symbol_text(*records).replace("\n", line_end))
        with path.open("rb") as file:
            found = look_up(file, np.array(offsets))
        return [
            text.replace("\x1f", ":").split("\x1e") for text in found.places.take(found.chain_of_offset).to_pylist()
        ]

    return places


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize(
    ("offset", "expected"),
    [
        (0x100, ["dom/Node.cpp:11"]),
        (0x11F, ["dom/Node.cpp:12", "c:\\tools\\vector:700"]),
        (0x120, [""]),
        (0x13F, ["dom/Node.cpp:14"]),
        (0x200, [""]),
        (0x30F, ["dom/Node.cpp:20"]),
    ],
)
def test_a_caller_is_at_its_call_and_the_innermost_function_at_the_line_record(places, offset, expected, line_end):
    assert places(RECORDS, offset, line_end=line_end) == [expected]


@pytest.mark.parametrize("in_front", [0, 1])
def test_files_and_origins_may_follow_the_functions(places, in_front):
    moved = (*RECORDS[:in_front], *RECORDS[5:], *RECORDS[in_front:5])
    assert places(moved, 0x11F) == [["dom/Node.cpp:12", "c:\\tools\\vector:700"]]


def test_sections_on_several_cores_give_the_answers_of_one(tmp_path, monkeypatch):
    path = write_symbols(tmp_path, *RECORDS)
    module, offsets = Module(*path.parts[-3:-1]), np.arange(0xF0, 0x320, 8)
    with path.open("rb") as file:
        whole = look_up(file, offsets)
    monkeypatch.setattr("hang_assets.symbols.breakpad.text.SECTION_BYTES", 50)
    shared = SymbolStores([str(tmp_path)], tmp_path / "cache", 0, cores=3).resolve(module, offsets)
    assert shared.chain_of_offset.tolist() == whole.chain_of_offset.tolist()
    assert shared[1:] == whole[1:]


def test_a_folder_may_hold_a_file_as_a_server_sent_it(tmp_path):
    path = write_symbols(tmp_path, *RECORDS)
    module, stores = Module(*path.parts[-3:-1]), SymbolStores([str(tmp_path)], tmp_path / "cache", 0, cores=1)
    packed = gzip.compress(path.read_bytes())
    path.write_bytes(packed)
    assert stores.resolve(module, np.array([0x300])).chains.to_pylist() == ["Last()"]
    path.write_bytes(packed[:-9])
    with pytest.raises(HangAssetsError, match="cut off or corrupt"):
        stores.resolve(module, np.array([0x300]))


def test_spaces_at_the_ends_of_lines_do_not_hide_the_revision(tmp_path):
    with write_symbols(tmp_path, *(f"{record}  " for record in RECORDS)).open("rb") as file:
        assert look_up(file, np.array([0x100])).revision == f"{REPOSITORY}:{REVISION}"


@settings(max_examples=40)
@given(st.lists(st.lists(st.integers(1, 5000), min_size=1, max_size=40), min_size=1, max_size=4), st.randoms())
def test_bisection_finds_what_reading_every_record_would(places, functions, random):
    records, expected, address = ["FILE 0 a.c"], {}, 0
    for number, sizes in enumerate(functions):
        records.append(f"FUNC {address:x} {sum(sizes):x} 0 f{number}{'x' * random.randrange(150)}")
        records += [f"INLINE 0 1 0 99{' ffffff0 1' * random.randrange(1, 9)}"] * random.randrange(3)
        chosen = random.randrange(len(sizes))
        for line, size in enumerate(sizes):
            records.append(f"{address:x} {size:x} {line + 1} 0")
            if line == chosen:
                expected[address + random.randrange(size)] = [f"a.c:{line + 1}"]
            address += size
    assert places(records, *expected, line_end=random.choice(["\n", "\r\n\r\n"])) == list(expected.values())


def test_a_day_keeps_files_lines_and_revisions_after_its_symbols_are_gone(tmp_path):
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang(0x110, 0x200, "draw chrome://browser/tabs.js:9"))])
    symbols = write_symbols(tmp_path / "symbols", *RECORDS)
    for _ in range(2):
        store = build_days(tmp_path).store
        functions = tables.FUNCTIONS.read(thread_folder(store.day(ProcessedRecord.asset, DAY), "main")).to_pylist()
        assert [(row["name"][:4], row["file"], row["line"]) for row in functions] == [
            ("Bare", None, None),
            ("Walk", "dom/Node.cpp", 12),
            ("draw", "chrome://browser/tabs.js", 9),
            ("size", "/tools/vector", 700),
        ]
        assert read_record(store, ProcessedRecord, DAY).revisions == {"20260401093000": f"{REPOSITORY}:{REVISION}"}
        symbols.unlink(missing_ok=True)
