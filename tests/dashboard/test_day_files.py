import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hang_assets.dashboard import breakdowns, details, month_files, search_index
from hang_assets.dashboard.stack_edits import stack_edits
from hang_assets.stacks.call_tree import merge_into_tree, path_ends
from hang_assets.stacks.ragged import Ragged
from tests.support.pings import XUL, hang, ping, write_symbols
from tests.support.sites import (
    day_file,
    detail_of,
    index_of,
    publish,
    reach_of,
    shard_of,
    shares_of,
    stacks_of,
)

LOCK, ALLOCATOR = "mozilla::detail::MutexImpl::lock()", "moz_xmalloc(size_t)"
BUSY = [["UserInteracting", "true"]]


@given(st.sets(st.lists(st.integers(0, 2), max_size=6).map(tuple), min_size=1), st.randoms(use_true_random=False))
def test_edits_give_back_any_stacks_in_any_order(distinct, rng):
    stacks = sorted(distinct)
    prefix, function, paths = merge_into_tree(Ragged.from_lists(stacks))
    order = rng.sample(range(len(stacks)), len(stacks))
    cut = rng.randint(1, len(order))
    groups = Ragged.from_lists([group for group in (order[:cut], order[cut:]) if group])
    edits = stack_edits(prefix, groups.map(path_ends(paths)))

    path = []
    for row, shared, added in zip(order, edits.shared, edits.added.map(function).to_lists(), strict=True):
        path = path[:shared] + added
        assert tuple(path) == stacks[row]
    assert not edits.shared[groups.starts].any()


def test_every_stack_and_function_is_found_in_its_shard(tmp_path, monkeypatch):
    monkeypatch.setattr(details, "_FRAMES_PER_SHARD", 40)
    monkeypatch.setattr(search_index, "_PAIRS_PER_SHARD", 40)
    monkeypatch.setattr(month_files, "_ROWS_PER_SHARD", 4)
    rng = random.Random(1)
    names = [f"f{n}" for n in range(15)]
    hangs = [(tuple(rng.choices(names, k=rng.randint(1, 6))), rng.randint(130, 900)) for _ in range(200)]
    dataset = publish(tmp_path, [ping(hang(*stack, ms=ms)) for stack, ms in hangs])

    expected, holders = defaultdict(Counter), defaultdict(set)
    for stack, ms in hangs:
        expected[stack[-1]][stack] += ms * 1000
        for function in stack:
            holders[function].add(stack[-1])
    assert {name: stacks_of(dataset, name) for name in names} == expected
    assert reach_of(dataset) == {function: sorted(hotspots) for function, hotspots in holders.items()}

    functions, month = day_file(dataset, "functions"), index_of(dataset)["threads"][0]["months"]["2026-04"]
    assert len(functions["reach_firsts"]) > 1 and month["shards"] > 1
    for name, inclusive in zip(functions["name"], functions["inclusive"], strict=True):
        assert inclusive == sum(ms * 1000 for stack, ms in hangs if name in stack)
        file, row = shard_of(dataset, month, "history", name)
        assert file["weight"][file["offsets"][row] : file["offsets"][row + 1]] == [expected[name].total()]


def test_percentiles_are_hangs_that_happened(tmp_path):
    durations = list(range(200, 2200, 100))
    dataset = publish(tmp_path, [ping(*(hang("slow", ms=ms) for ms in durations), hang("lone", ms=777))])
    (slow, at), (lone, lone_at) = detail_of(dataset, "slow"), detail_of(dataset, "lone")
    assert [slow["p50"][at], slow["p95"][at]] == [1_100_000, 2_000_000]
    assert [lone["p50"][lone_at], lone["p95"][lone_at]] == [777_000, 777_000]
    edges = [0, *index_of(dataset)["duration_edges"], np.inf]
    assert slow["histogram"][at] == np.histogram(durations, edges)[0].tolist()


@pytest.mark.parametrize("dense_cells", [0, 10**6])
def test_shares_stand_beside_the_threads_own(tmp_path, monkeypatch, dense_cells):
    monkeypatch.setattr(breakdowns, "_DENSE_CELLS", dense_cells)
    write_symbols(tmp_path / "symbols", f"FUNC 10 10 0 {LOCK}", "FUNC 20 10 0 Save()")
    modules = (XUL, ["ntdll.pdb", XUL[1]])
    write_symbols(tmp_path / "symbols", "FUNC 10 10 0 NtReadFile", module=modules[1])
    system, nameless = ({"frame": offset, "module": 1} for offset in ("10", "900"))
    pings = [
        ping(
            hang(0x20, 0x10, nameless, ms=500, annotations=BUSY, runnableName="Timer"),
            hang(0x20, system, ms=400, annotations=[*BUSY, ["PendingInput", "1"]]),
            modules=modules,
        ),
        ping(hang(0x20, ALLOCATOR, ms=300), hang(0x20), hang("Paint", ms=1000, annotations=BUSY), os="Linux"),
    ]
    dataset = publish(tmp_path, pings)

    def shares(kind):
        return {label: (own // 1000, usual // 1000) for label, (own, usual) in shares_of(dataset, "Save", kind).items()}

    assert shares("platforms") == {"Windows": (900, 900), "Linux": (500, 1500)}
    assert shares("annotations") == {"UserInteracting=true": (900, 1900), "PendingInput=1": (400, 400)}
    assert shares("runnables") == {"Timer": (500, 500), "": (900, 1900)}
    assert shares("leaves") == {"lock": (500, 500), "system": (400, 400), "allocator": (300, 300), "": (200, 1200)}


def test_only_the_heaviest_labels_are_kept(tmp_path):
    hangs = [hang("Save", ms=200 + n, runnableName=f"R{n}", annotations=[["tab", str(n)]]) for n in range(103)]
    dataset = publish(tmp_path, [ping(*hangs)])
    annotations = day_file(dataset, "annotations")
    assert (set(annotations["annotations"]), annotations["left_out"]) == ({f"tab={n}" for n in range(3, 103)}, 3)
    assert set(shares_of(dataset, "Save", "runnables")) == {f"R{n}" for n in range(95, 103)}
    assert day_file(dataset, "sums")["weight"] == [sum(range(200, 303)) * 1000]


def test_a_thread_with_no_stack_at_all(tmp_path):
    dataset = publish(tmp_path, [ping(hang(ms=300))])
    assert stacks_of(dataset, "(no stack)") == {(): 300_000}
    assert reach_of(dataset) == {}
