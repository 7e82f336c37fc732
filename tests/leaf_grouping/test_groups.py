import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hang_assets import leaf_grouping
from tests.support.stacks import frames


def group(*stacks, ms=None, **options):
    """A frame's key is 100 times its stack's number, plus its steps from the leaf."""
    signatures = [
        {
            "frames": [list(frame) for frame in reversed(frames(stack))],
            "frameKeys": [100 * n + step for step in range(len(frames(stack)))],
            "stack": 10 + n,
            "ms": ms[n] if ms else 100.0,
            "count": 2.0,
        }
        for n, stack in enumerate(stacks)
    ]
    return leaf_grouping.group_signatures(signatures, **options)


def test_every_field_of_a_group():
    assert group(
        "main > left > mid > work@xul > je_free@mozglue",
        "NS_ProcessNextEvent@xul > mid > work@xul",
        "main > left > mid > PR_Lock@xul > work@xul",
        ms=[1.5, 7, 3],
    ) == [
        {
            "displayName": "work < mid",
            "leafFrame": ["work", "xul"],
            "branchFrame": ["mid", ""],
            "memberCount": 3,
            "totalMs": 11.5,
            "totalCount": 6,
            "avgEventLoopDepth": 1 / 3,
            "members": {
                "stack": [11, 12, 10],
                "ms": [7, 3, 1.5],
                "count": [2, 2, 2],
                "firstUniqueFunc": [None, 203, 3],
                "variant": [0, 1, 1],
            },
        }
    ]


@pytest.mark.parametrize(
    "noise",
    [
        "ReadFile@kernel32",
        "@xul",
        "(unresolved)",
        "(root)",
        "sort self-hosted:12",
        "mozilla::SpinEventLoopUntil<X>()@xul",
        "MessageLoop::RunHandler()@XUL",
        "js::jit::Bailout()@libxul.so",
        "mozilla::ipc::MessageChannel::Send()@xul",
        "mozilla::CondVar::Wait()@mozglue",
        "operator new(size_t)@libmozglue.so",
        "nsTArray<int>::Clear()@xul",
    ],
)
def test_noise_is_skipped(noise):
    (found,) = group(f"work@xul > {noise}", "work@xul")
    assert (found["displayName"], found["members"]["variant"]) == ("work", [0, 0])


@pytest.mark.parametrize("leaf", ["PContent::SendSync()@xul", "js::Stringify()@xul", "freeze()@xul", "a label"])
def test_other_frames_are_meaningful(leaf):
    assert group(f"work@xul > {leaf}", "work@xul") == []


def test_a_signature_of_nothing_but_noise_groups_by_its_raw_leaf():
    (found,) = group("a@ntdll > wait@ntdll", "je_free@mozglue > wait@ntdll", "wait@ntdll > b@ntdll")
    assert (found["leafFrame"], found["members"]["stack"]) == (["wait", "ntdll"], [10, 11])


def test_the_lib_is_part_of_the_leaf():
    assert group("a > work@xul", "b > work@XUL") == []


def test_empty_and_lone_signatures_form_no_group():
    assert group("", "", "a") == group() == []
    assert [found["displayName"] for found in group("", "a > b", min_group_size=1)] == ["b < a"]


def test_a_branch_with_the_name_of_the_leaf_is_not_repeated():
    assert group("a > w@XUL > w@xul", "b > w@XUL > w@xul")[0]["displayName"] == "w"


def test_groups_are_sorted_by_falling_time():
    assert [found["totalMs"] for found in group("a > x", "b > x", "a > y", "b > y", ms=[1, 4, 3, 3])] == [6, 5]


def test_other_rules_can_be_given():
    stacks = ("a > <unsymbolicated>@xul", "b > <unsymbolicated>@xul")
    assert (len(group(*stacks)), len(group(*stacks, rules="firefox"))) == (1, 0)


def test_canonical_key():
    assert leaf_grouping.canonical_key([["leaf", "xul"], ["a\x1eb", ""]]) == "leaf\x1fxul\x1ea\ufffdb\x1f"


@given(st.lists(st.text("abN", min_size=1, max_size=6), unique=True, max_size=12))
def test_trunks_and_variants_follow_their_definition(words):
    stacks = [" > ".join("noise@ntdll" if letter == "N" else letter for letter in reversed(word)) for word in words]
    meaningful = [word.replace("N", "") or "N" for word in words]
    groups = group(*stacks, min_group_size=1)
    assert sum(found["memberCount"] for found in groups) == len(words)
    for found in groups:
        members = found["members"]
        own = [meaningful[stack - 10] for stack in members["stack"]]
        trunk = os.path.commonprefix(own)  # noqa: RUF071
        assert found["branchFrame"][0] == trunk[-1].replace("N", "noise")
        assert members["variant"] == [list(dict.fromkeys(own)).index(word) for word in own]
        unique = [None if key is None else words[key // 100][key % 100] for key in members["firstUniqueFunc"]]
        assert unique == [word[len(trunk) :][:1] or None for word in own]
