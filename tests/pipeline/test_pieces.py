"""Where a day is cut into batches and pieces, and whether they pass through the disk, changes no result."""

import random

import pyarrow as pa
import pytest

from hang_assets import spill
from hang_assets.pipeline.daily.processing import runs, threads
from hang_assets.pipeline.daily.processing.symbolication import frames
from hang_assets.pipeline.rollups.timeseries import publish_timeseries
from hang_assets.stacks.daily import reading
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History
from tests.support.pings import DATE, hang, ping, write_pings, write_symbols
from tests.support.stores import DAY, build_days, published_bytes

FILES = 3
BUILDS = [["xul.pdb", digit * 33] for digit in "ABC"]
SYMBOLS = [
    "INLINE_ORIGIN 0 inner()",
    "FUNC 100 100 0 outer()",
    "INLINE 0 1 0 0 180 40",
    "FUNC 200 100 0 inner()",
    "FUNC 300 100 0 PR_Lock",
]
FRAMES = [0x110, 0x190, 0x210, 0x310, "a", "b"]
COMPARED = [
    tables.FUNCTIONS,
    tables.SIGNATURES,
    tables.NODES,
    tables.HEAVIEST,
    tables.CLIENTS,
    tables.HOTSPOTS,
    tables.HOTSPOT_PLATFORMS,
    tables.INCLUSIVE,
    tables.SIGNATURE_HOTSPOTS,
    tables.HOTSPOT_INDEX,
    tables.FUNCTION_INDEX,
    tables.HOTSPOT_SCATTER,
    tables.FUNCTION_SCATTER,
]


def add_pings(folder, number, rng):
    def any_hang():
        stack, notes = rng.choices(FRAMES, k=rng.randrange(5)), [["Tab", rng.choice("xyz")]] * rng.randrange(2)
        return hang(*stack, ms=rng.randrange(128, 900), thread=rng.choice(["Gecko", "Gecko_Child"]), annotations=notes)

    pings = [
        ping(
            *(any_hang() for _ in range(4)),
            client=rng.randrange(60),
            os=rng.choice(["Windows", "Linux"]),
            modules=[rng.choice(BUILDS)],
        )
        for _ in range(40)
    ]
    loud = ping(*[hang("a", "stuck"), hang("b", "stuck")] * 20, client=99)
    write_pings(folder / f"pings/{number}.jsonl", [*pings, loud])
    for module in BUILDS[:-1]:
        write_symbols(folder / "symbols", *SYMBOLS, module=module)
    return {}


def add_profiles(folder, number, rng):
    names = ["main (app.py:1)", "load (app.py:5)", "save (app.py:9)", "<lambda> (app.py:7)", "<lambda> (db.py:3)"]
    (day := folder / "profiles" / DATE).mkdir(parents=True, exist_ok=True)
    for host in range(4):
        stacks = (";".join(rng.choices(names, k=rng.randrange(1, 5))) for _ in range(25))
        (day / f"{number}-{host}.folded").write_text("".join(f"{stack} {rng.randrange(1, 99)}\n" for stack in stacks))
    return {"name": "app", "profiles": [str(folder / "profiles")]}


def results(folder, add_input, seed, workers):
    rng = random.Random(seed)
    for number in range(FILES):
        dataset = build_days(folder, workers=workers, **add_input(folder, number, rng))
    publish_timeseries(dataset)
    history = History(dataset)
    found = {
        (thread, table.name): history.table(DAY, thread, table).to_pylist()
        for thread in history.threads
        for table in COMPARED
    }
    return history, found | published_bytes(folder / "out")


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("add_input", [add_pings, add_profiles])
def test_small_pieces_on_disk_give_the_results_of_one_in_memory(tmp_path, monkeypatch, add_input, seed):
    monkeypatch.setenv("HANG_ASSETS_CLIENT_KEY", "0123456789abcdef" * 2)
    whole, expected = results(tmp_path / "whole", add_input, seed, workers=1)
    monkeypatch.setattr(spill, "MEMORY_BYTES", 0)
    monkeypatch.setattr(frames, "SECTION_ADDRESSES", 2)
    monkeypatch.setattr(runs, "BATCH_BYTES", 100)
    monkeypatch.setattr(threads, "PIECE_BYTES", 3000)
    monkeypatch.setattr(reading, "_BLOCK_BYTES", 100)
    cut, found = results(tmp_path / "cut", add_input, seed, workers=2)

    thread = next(iter(cut.threads))
    assert len(whole.pieces(DAY, thread)) == 1
    assert len(cut.days[DAY].raw.parts) > 1
    assert any(len(piece.shared_nodes) for piece in cut.pieces(DAY, thread))
    hangs = pa.concat_tables(piece.read(tables.HANGS, ["signature"]) for piece in cut.pieces(DAY, thread))
    assert hangs["signature"].to_pylist() == sorted(whole.table(DAY, thread, tables.HANGS)["signature"].to_pylist())
    if add_input is add_pings:
        assert len(cut.table(DAY, thread, tables.LOUD_HANGS)) == 40 * FILES
        assert any(0 < node["inline_ratio"] < 1 for node in found[thread, "nodes"])
    else:
        assert any(" from load" in function["name"] for function in found[thread, "functions"])
        assert any(row["scatter"] for row in found[thread, "function_scatter"])
    assert [name for name in expected if found[name] != expected[name]] == []
