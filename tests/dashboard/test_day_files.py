import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hang_assets import spill
from hang_assets.dashboard.files import history_files, outline
from hang_assets.dashboard.files.blocks import block, read_block, split_blocks
from hang_assets.dashboard.files.label_sets import MOST_SETS, MOST_VALUES, POOLED, LabelSets
from hang_assets.dashboard.files.tree_sums import TreeSums
from hang_assets.history.known_bugs import KnownBug
from hang_assets.pipeline.daily.processing import threads
from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.stacks.call_tree import merge_into_tree, path_ends
from hang_assets.stacks.ragged import Ragged
from hang_assets.storage.files import write_json
from hang_assets.warehouse.history import History
from tests.support.pings import XUL, hang, ping, report, report_hang, write_symbols
from tests.support.sites import day_file, history_of, index_of, label_sets_of, paths_of, publish, stacks_of
from tests.support.stores import DAY

LOCK, ALLOCATOR = "mozilla::detail::MutexImpl::lock()", "moz_xmalloc(size_t)"


@given(st.lists(st.lists(st.integers(-(2**52), 2**52) | st.floats(0, 300), max_size=5), max_size=4))
def test_blocks_give_back_any_numbers(columns):
    named = {f"c{at}": np.array(column) for at, column in enumerate(columns)}
    first, second = map(read_block, split_blocks(block(**named, text="é") + block(number=1)))
    assert (first.pop("text"), second) == ("é", {"number": 1})
    assert [column.tolist() for column in first.values()] == columns


@given(st.dictionaries(st.lists(st.integers(0, 3), max_size=6).map(tuple), st.integers(0, 9), min_size=1))
def test_a_function_counts_once_in_each_stack_however_it_recurses_or_is_spelled(weights):
    stacks, ids = sorted(weights), np.array([2, 0, 2, 1])
    prefix, function, paths = merge_into_tree(Ragged.from_lists(stacks))
    tree = TreeSums(prefix, function, path_ends(paths), ids)
    expected = Counter()
    for stack in stacks:
        expected.update(dict.fromkeys(ids[list(stack)].tolist(), weights[stack]))
    sums = tree.by_id(np.array([weights[stack] for stack in stacks]))
    assert dict(zip(tree.ids.tolist(), sums.tolist(), strict=True)) == dict(expected)
    assert tree.depths()[tree.node_of_signature].tolist() == list(map(len, stacks))


@given(st.integers(1, 9), st.integers(1, 60), st.randoms(use_true_random=True))
def test_pooling_bounds_the_sets_and_keeps_a_value_everywhere_or_nowhere(keys, values, rng):
    labels = [{f"k{key}": str(rng.randrange(values)) for key in range(keys) if rng.random() < 0.8} for _ in range(150)]
    sets = LabelSets(labels, [1] * len(labels))
    assert len(sets) <= MOST_SETS
    pooled = sets.labels()
    kept = {label for own in pooled for label in own.items() if label[1] != POOLED}
    for own in labels:
        assert own.items() & kept == pooled[sets.number_of(own)].items() & kept


def test_a_label_with_many_values_keeps_the_commonest_and_every_hang(tmp_path):
    hosts = ["main"] * 3 + [f"host{n}" for n in range(300)]
    dataset = publish(tmp_path, [report(report_hang("save"), labels={"host": host, "work": "5"}) for host in hosts])
    sets = {own["labels"]["host"]: own for own in label_sets_of(dataset)}
    assert len(sets) == MOST_VALUES + 1 and list(index_of(dataset)["labels"]) == ["host"]
    assert (sets["main"]["recordings"], sets[POOLED]["recordings"]) == (3, 301 - MOST_VALUES)
    assert sum(day_file(dataset, "sums")["weight"]) == 303 * 200_000


def test_every_stack_and_function_is_in_the_files(tmp_path, monkeypatch):
    monkeypatch.setattr(history_files, "_ROWS_PER_SHARD", 4)
    monkeypatch.setattr(outline, "NODES_IN_ALL", 40)
    monkeypatch.setattr(outline, "FEWEST_NODES", 1)
    rng = random.Random(1)
    names = [f"f{n}" for n in range(15)]
    hangs = [
        (tuple(rng.choices(names, k=rng.randint(1, 6))), rng.randint(130, 900), rng.choice(["Linux", "Windows"]))
        for _ in range(200)
    ]
    small_day = ping(hang("f1"), date="2026-04-02")
    dataset = publish(tmp_path, [*(ping(hang(*stack, ms=ms), os=os) for stack, ms, os in hangs), small_day])
    platforms = [own["labels"]["platform"] for own in label_sets_of(dataset)]

    file, tree = day_file(dataset, "hangs"), day_file(dataset, "tree")
    signatures = stacks_of(tree, day_file(dataset, "functions")["spelling"])
    stacks = [stack for stack, rows in zip(signatures, file["rows"], strict=True) for _ in range(rows)]
    published = zip(stacks, file["weight"], file["label_set"], strict=True)
    assert Counter((stack, weight // 1000, platforms[own]) for stack, weight, own in published) == Counter(hangs)

    def weight(platform, test):
        return sum(ms * 1000 for stack, ms, os in hangs if os == platform and test(stack))

    assert index_of(dataset)["threads"][0]["months"]["2026-04"]["shards"] > 1
    assert [row["weight"] for row in history_of(dataset, "f1", "2026-04-02")] == [200_000]
    for name in names:
        assert [(row["weight"], row["own_weight"]) for row in history_of(dataset, name)] == [
            (weight(os, lambda stack, name=name: name in stack), weight(os, lambda stack, name=name: name == stack[-1]))
            for os in platforms
        ]

    heavy = day_file(dataset, "outline")
    paths = paths_of(heavy)
    assert not heavy["is_whole"] and 30 < len(heavy["node"]) <= 40
    for node, own, found in zip(heavy["node"], heavy["label_set"], heavy["weight"], strict=True):
        assert found == weight(platforms[own], lambda stack, path=paths[node]: stack[: len(path)] == path)


@pytest.mark.parametrize("seed", [1, 2])
def test_many_pieces_on_disk_give_the_files_of_one(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(outline, "NODES_IN_ALL", 40)
    monkeypatch.setattr(outline, "FEWEST_NODES", 1)
    rng = random.Random(seed)

    def any_hang():
        stack, notes = rng.choices(["a", "b", "c", LOCK], k=rng.randrange(7)), [["tab", rng.choice("xyz")]]
        return hang(*stack, ms=rng.choice([200, 300]), annotations=notes * rng.randrange(2))

    pings = [
        ping(*(any_hang() for _ in range(4)), client=rng.randrange(20), os=rng.choice(["Linux", "Windows"]))
        for _ in range(60)
    ]

    def files(dataset):
        write_json(dataset.store.bugs_file, [KnownBug(id="1", tags=["b"])])
        publish_site(dataset)
        found = {
            name: day_file(dataset, name) for name in ("tree", "hangs", "sums", "annotations", "outline", "history")
        }
        hangs = found["hangs"]
        signature = np.repeat(np.arange(len(hangs["rows"])), hangs["rows"]).tolist()
        columns = [hangs.pop(name) for name in ("label_set", "annotation_set", "runnable", "weight", "count")]
        return found, Counter(zip(signature, *columns, strict=True)), index_of(dataset)["bugs"]

    expected = files(publish(tmp_path / "whole", pings, workers=1))
    monkeypatch.setattr(spill, "MEMORY_BYTES", 0)
    monkeypatch.setattr(threads, "PIECE_BYTES", 2000)
    cut = publish(tmp_path / "cut", pings, workers=2)
    assert sum(len(piece.shared_nodes) > 0 for piece in History(cut).pieces(DAY, "Gecko")) > 2
    assert files(cut) == expected


def test_stacks_are_classed_by_what_they_do_at_the_leaf(tmp_path):
    write_symbols(tmp_path / "symbols", f"FUNC 10 10 0 {LOCK}", "FUNC 20 10 0 Save()")
    modules = (XUL, ["ntdll.pdb", XUL[1]])
    write_symbols(tmp_path / "symbols", "FUNC 10 10 0 NtReadFile", module=modules[1])
    system, nameless = ({"frame": offset, "module": 1} for offset in ("10", "900"))
    hangs = [hang(0x20, 0x10, nameless, ms=500), hang(0x20, system, ms=400), hang(0x20, ALLOCATOR, ms=300), hang(0x20)]
    file = day_file(publish(tmp_path, [ping(*hangs, modules=modules)]), "hangs")
    classes = {file["leaves"][leaf]: weight // 1000 for leaf, weight in zip(file["leaf"], file["weight"], strict=True)}
    assert classes == {"lock": 500, "system": 400, "allocator": 300, "": 200}


def test_only_the_heaviest_annotations_are_kept(tmp_path):
    dataset = publish(tmp_path, [ping(*(hang("Save", ms=200 + n, annotations=[["tab", str(n)]]) for n in range(103)))])
    file = day_file(dataset, "hangs")
    assert (set(file["annotations"]), file["annotations_left_out"]) == ({f"tab={n}" for n in range(3, 103)}, 3)
    assert sum(file["weight"]) == sum(range(200, 303)) * 1000


@pytest.mark.parametrize("others", [[], [hang("Save")]])
def test_hangs_with_no_stack(tmp_path, others):
    dataset = publish(tmp_path, [ping(hang(ms=300), *others)])
    assert [(row["weight"], row["own_weight"]) for row in history_of(dataset, "(no stack)")] == [(300_000, 300_000)]
