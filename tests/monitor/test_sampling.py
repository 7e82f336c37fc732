"""The monitor's decisions, on ticks and samples that are made up, so that no clock matters."""

import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hang_monitor.stacks import Frame, longest_held
from hang_monitor.tasks import thread_name
from hang_monitor.ticks import explain


def stack(text):
    return tuple(Frame(name, "app.py", 1) for name in text.split())


@pytest.mark.parametrize(
    ("seconds", "cpu", "waits", "paused", "held"),
    [
        pytest.param(0.021, 0, 1, 0, False, id="on time"),
        pytest.param(0.08, 0, 1, 0, False, id="a busy machine"),
        pytest.param(1.02, 1, 195, 0, True, id="a call that computes with the GIL"),
        pytest.param(1.02, 0, 195, 0, True, id="a call that sleeps with the GIL"),
        pytest.param(1.02, 0.2, 120, 0, True, id="the same on a busy machine"),
        pytest.param(1.02, 1, 9000, 0, False, id="a busy loop that keeps taking the GIL back"),
        pytest.param(1.02, 1, 1, 0, False, id="only the watcher was not run"),
        pytest.param(3600.02, 0, 2, 3600, False, id="suspended"),
        pytest.param(60.02, 0.4, 80, 59.6, False, id="suspended during a long call"),
    ],
)
def test_a_late_tick_is_explained(seconds, cpu, waits, paused, held):
    tick = explain(0, seconds, 0.02, cpu, waits)
    assert (tick.paused, tick.gil_was_held) == (pytest.approx(paused), held)


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        ({"a parse tokens": 0.16, "a parse tree": 0.14, "a save": 0.2}, "a parse tokens"),
        ({"a": 0.3, "a b": 0.1, "a c": 0.25}, "a"),
        ({"a b": 0.1, "c": 0.2}, "c"),
        ({}, ""),
    ],
)
def test_the_heaviest_path_is_followed(samples, expected):
    assert longest_held({stack(text): seconds for text, seconds in samples.items()}) == stack(expected)


def test_the_lines_of_a_function_count_together():
    samples = {(Frame("a", "x", 1),): 0.1, (Frame("a", "x", 2),): 0.15, (Frame("b", "x", 9),): 0.2}
    assert longest_held(samples) == (Frame("a", "x", 2),)


@given(st.dictionaries(st.text("abc", min_size=1, max_size=5), st.integers(1, 99), min_size=1))
def test_a_stack_that_held_most_of_the_time_is_the_one_charged(samples):
    by_stack = {stack(" ".join(text)): seconds for text, seconds in samples.items()}
    winner = next(iter(by_stack))
    by_stack[winner] = sum(by_stack.values()) + 1
    assert longest_held(by_stack) == winner


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Thread-12 (poll)", "poll"),
        ("ThreadPoolExecutor-0_3", "ThreadPoolExecutor"),
        ("render", "render"),
        ("7", "thread"),
    ],
)
def test_threads_keep_their_names_from_run_to_run(name, expected):
    assert thread_name(threading.Thread(name=name)) == expected
