import tracemalloc
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.heaptrack.register import AllocationRegister
from tests.sources.profilers.profile_files import fixture, read, self_weights, stack_weights, total

RAW_HEADER = "v 10400 3\nx 4 /app\nm 1 x 1000 0 100\nt 1001 0\nt 1002 0\nt 1003 0\n"
INTERPRETED_HEADER = "v 10400 3\ns 4 /app\ns 1 f\ni 1 1 2\nt 1 0\na 10 1\n"

addresses = st.integers(0, 5)
events = st.lists(st.tuples(addresses) | st.tuples(addresses, st.integers(0, 4), st.integers(1, 3)), max_size=40)


@pytest.mark.parametrize("name", ["leaks.heaptrack.gz", "leaks.raw.zst"])
@pytest.mark.parametrize(
    ("measure", "unit", "expected"),
    [
        (None, "bytes", 32_400),
        ("peak", "bytes", 1_082_704),
        ("allocated", "bytes", 1_144_784),
        ("allocations", "allocations", 532),
    ],
)
def test_raw_and_interpreted_files_agree(name, measure, unit, expected):
    profile = read(fixture(name), measure)
    assert (profile.unit, total(profile, process="leaks")) == (unit, expected)


def test_leaks_are_charged_to_the_innermost_function():
    profile = read(fixture("leaks.heaptrack.gz"))
    truth = {
        "leak_cache": 10_000,
        "leak_calloc": 12_288,
        "grow_buffer": 8192,
        "leak_in_thread": 1000,
        "inlined_alloc": 600,
    }
    assert self_weights(profile) == truth | {"calloc": 320}
    assert sum(sample.events for sample in profile.samples) == 22
    assert any(stack.endswith("main;leak_inlined;inlined_alloc") for stack in stack_weights(profile))


def test_the_peak_is_one_moment():
    peak = self_weights(read(fixture("leaks.heaptrack.gz"), "peak"))
    assert peak == {"spike": 1_000_000, "libstdc++.so.6+0x...7b9": 72_704, "leak_cache": 10_000}


def test_raw_frames_are_named_by_the_module_loaded_at_the_time():
    reloaded = "m 1 -\nm b /my é/b.so 1000 0 100\nt 1001 1\nt 9999 4\n+ 8 5 a0\n"
    assert stack_weights(read(RAW_HEADER + reloaded)) == {"app+0x1;b.so+0x1;(unknown)": 8}


def test_version_2_has_no_string_lengths_and_spare_frees_are_ignored():
    content = "v 10000 2\ns /app\ns operator new\ni 1 1 2\nt 1 0\na 10 1\n- 0\n+ 0\n+ 0\n"
    assert stack_weights(read(content)) == {"operator new": 32}


def test_a_command_may_have_newlines_in_it():
    content = INTERPRETED_HEADER.replace("\n", "\nX /bin/python -c import os\nx = 1\nI 1000 5e\n", 1) + "+ 0\n"
    assert total(read(content), process="python") == 16


@settings(derandomize=True, deadline=None, database=None)
@given(events)
def test_the_register_agrees_with_a_dict(events):
    register, model = AllocationRegister(), {}
    for address, *block in events:
        if not block:
            assert register.remove(address) == model.pop(address, None)
        elif block[0]:
            assert register.insert(address, *block) == model.get(address)
            model[address] = tuple(block)
        else:
            assert register.insert(address, *block) is None
        assert register.get(address) == model.get(address)
    assert dict(register) == model


@settings(derandomize=True, deadline=None, database=None)
@given(events)
def test_live_and_peak_agree_with_a_replay_that_keeps_every_state(events):
    model, states, lines = {}, [Counter()], []
    for address, *block in events:
        lines.append(f"+ {block[0]} {block[1]} {address}\n" if block else f"- {address}\n")
        if not block:
            model.pop(address, None)
        elif block[0]:
            model[address] = block
        states.append(sum((Counter({f"app+0x{stack}": size}) for size, stack in model.values()), Counter()))
    content = RAW_HEADER + "".join(lines)
    assert stack_weights(read(content)) == states[-1]
    assert stack_weights(read(content, "peak")) == max(states, key=Counter.total)


def test_a_full_register_refuses_but_reuses_freed_room():
    register = AllocationRegister(capacity=2)
    for address in (1, 2, 2):
        register.insert(address, 8, 0)
    with pytest.raises(UnreadableInputError, match="more than 2 blocks are live"):
        register.insert(3, 8, 0)
    register.remove(1)
    register.insert(3, 8, 0)
    assert dict(register) == {2: (8, 0), 3: (8, 0)}


def test_memory_does_not_follow_events():
    def peak_memory(pairs):
        content = (RAW_HEADER + "".join(f"+ 8 1 {n:064x}\n- {n:064x}\n" for n in range(pairs))).encode()
        tracemalloc.start()
        try:
            assert total(read(content, "allocations")) == pairs
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak_memory(32_000) < peak_memory(20_000) + 200_000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("v 10400 4\n", "has version '4'"),
        (RAW_HEADER + "+ 8 1", "line 7 is cut off or damaged"),
        (RAW_HEADER + "+ -8 1 a0", "line 7 is cut off or damaged"),
        (RAW_HEADER + "t 1001 4", "line 7 refers to nothing defined"),
        (INTERPRETED_HEADER + "+ 1", "line 7 refers to nothing defined"),
        (INTERPRETED_HEADER + "? 1", "line 7 is not a heaptrack record"),
    ],
)
def test_bad_files_are_refused_with_their_cause(content, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        read(content)
