import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hang_assets.stacks import interning, ragged
from hang_assets.stacks.call_tree import merge_into_tree, path_ends, paths_to
from hang_assets.stacks.columns import NONE, distinct_by, encode_rows
from hang_assets.stacks.ragged import Ragged

rows = st.lists(st.lists(st.sampled_from([0, 1, 2, 255, 256, 70_000]), max_size=5), max_size=12)


@given(rows)
def test_row_operations_agree_with_lists(lists):
    stacks = Ragged.from_lists(lists)
    assert Ragged.from_packed(stacks.packed()).to_lists() == lists
    assert Ragged.from_arrow(stacks.to_arrow()[1:]).to_lists() == lists[1:]
    assert stacks.reversed().to_lists() == [row[::-1] for row in lists]
    assert stacks.filter(stacks.values > 1).to_lists() == [[v for v in row if v > 1] for row in lists]
    assert stacks.row_sums(stacks.values).tolist() == [sum(row) for row in lists]
    last = stacks.last_where(stacks.values == 1)
    assert np.where(last == NONE, 0, stacks.ends - last).tolist() == [
        r[::-1].index(1) + 1 if 1 in r else 0 for r in lists
    ]


@given(rows)
def test_distinct_rows_are_in_dictionary_order(lists):
    codes, distinct = Ragged.from_lists(lists).distinct_sorted()
    assert distinct.to_lists() == [list(row) for row in sorted(set(map(tuple, lists)))]
    assert distinct.take(codes).to_lists() == lists


@given(rows)
def test_a_tree_has_one_node_for_each_prefix(lists):
    _, signatures = Ragged.from_lists(lists).distinct_sorted()
    prefix, function, paths = merge_into_tree(signatures)
    assert len(prefix) == 1 + len({tuple(row[: n + 1]) for row in lists for n in range(len(row))})
    assert paths_to(path_ends(paths), prefix).map(function).to_lists() == signatures.to_lists()


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2]) | st.sampled_from([2**30, 2**62])] * 3), max_size=40))
def test_rows_of_any_size_are_numbered_in_order(table):
    codes, firsts = encode_rows(*np.array(table, np.int64).reshape(-1, 3).T)
    distinct = sorted(set(table))
    assert codes.tolist() == [distinct.index(row) for row in table]
    assert firsts.tolist() == [table.index(row) for row in distinct]


def test_an_unknown_value_is_not_counted():
    assert distinct_by(np.array([0, 0, 0, 2]), np.array([5, 5, 6, NONE]), 3).tolist() == [2, 0, 0]


def test_slabs_cover_every_row(monkeypatch):
    monkeypatch.setattr(ragged, "SLAB_VALUES", 3)
    lists = [[], [1, 2, 3, 4, 5, 6, 7], [8], [], [9, 10], []]
    slabs = list(Ragged.from_lists(lists).slabs())
    assert len(slabs) > 1
    assert all(slab.to_lists() == lists[part] for part, slab in slabs)
    assert Ragged.concat([slab for _, slab in slabs]).to_lists() == lists


@given(st.sets(st.integers(0, 40) | st.integers(0, 2**63 - 2), min_size=1))
def test_an_index_finds_each_key_and_no_other(keys):
    keys = np.array(list(keys), np.int64)
    index = interning.KeyIndex(keys)
    assert index.rows(keys[::-1]).tolist() == list(range(len(keys)))[::-1]
    with pytest.raises(KeyError):
        index.rows(np.array([keys.max() + 1]))


def test_distinct_numbers_outlast_merges(monkeypatch):
    monkeypatch.setattr(interning, "_FEWEST_WAITING", 0)
    batches = [np.array(batch, np.int64) for batch in ([5, 1], [], [1, 9, 9, 2], [2], [0])]
    assert interning.distinct_numbers(batches, np.int64).tolist() == [0, 1, 2, 5, 9]


def test_rows_past_two_gigabytes_are_reached():
    # Untouched zero pages cost no memory.
    values = np.zeros(2**29 + 3, np.int32)
    values[-3:] = [7, 8, 9]
    stacks = Ragged(np.array([0, 2**29, 2**29 + 3]), values)
    assert stacks.packed().type == pa.large_binary()
    assert stacks.take(np.array([1])).to_lists() == [[7, 8, 9]]
