"""A hang is reported where the samples establish one, and nowhere else."""

import json
import random

import pytest

from tests.sources.profilers.profile_files import fixture, read
from tests.sources.profilers.test_v8 import chunk, cpuprofile, node

NODES = [
    node(1, "(root)", children=[2, 3, 4, 5, 9, 10]),
    node(2, "(idle)"),
    node(3, "(program)"),
    node(4, "(garbage collector)"),
    node(5, "processTimers", "node:internal/timers", children=[6, 7]),
    node(6, "tick", "/app.js", children=[8]),
    node(7, "rebuild", "/app.js"),
    node(8, "slow", "/app.js"),
    node(9, "drain", "/app.js", children=[11]),
    node(10, "resume", "/app.js"),
    node(11, "serve", "/app.js"),
]
IDLE, PROGRAM, COLLECTOR, DISPATCHER, TICK, REBUILD, SLOW, DRAIN, RESUME, SERVE = range(2, 12)
"""`drain` and `resume` continue promises, so nothing stands above them."""


def hangs(content, depth=-1):
    samples = read(content, "hangs").samples
    return [(sample.stack[depth].name.split(" ")[0], round(sample.weight / 1000)) for sample in samples]


def timeline(*runs):
    """Each run is a node and how many milliseconds it lasts."""
    samples = [sampled for sampled, length in (*runs, (IDLE, 1)) for _ in range(length)]
    return cpuprofile(samples, [1000] * len(samples), NODES)


def series(sampled, *lengths):
    return [run for length in lengths for run in ((sampled, length), (IDLE, 1))]


# Node 20 recorded these from programs/busy_server.js. Its own clock gave 400.0 ms for each long task, and at most
# 29 ms for any other.
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("promises", []),
        ("immediates_and_a_timer", [401]),
        ("immediates_with_a_slow_callee", [400]),
        ("sockets_with_a_slow_request", [405]),
    ],
)
def test_real_busy_servers(name, expected):
    assert [length for _, length in hangs(fixture(f"busy_{name}.cpuprofile.gz"))] == expected


def test_real_tasks_survive_the_samples_in_which_v8_missed_their_frame():
    assert [length for _, length in hangs(fixture("six_long_tasks.cpuprofile.gz"))] == [pytest.approx(400, abs=5)] * 6


def test_bun_takes_no_samples_while_it_waits():
    assert hangs(fixture("bun_gaps.cpuprofile")) == [("rebuild", 200)]
    assert hangs(fixture("bun_waits.cpuprofile.gz"), depth=-2) == [("rebuild", 194)]
    assert read(fixture("bun_waits.cpuprofile.gz")).recorded.year == 2026


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([(TICK, 100), (REBUILD, 100)] * 3, []),
        (
            [(REBUILD, 100), (COLLECTOR, 50), (REBUILD, 9), (PROGRAM, 1), (REBUILD, 9), (DISPATCHER, 1), (REBUILD, 30)],
            [("rebuild", 200)],
        ),
        ([(IDLE, 9), (COLLECTOR, 200)], [("(garbage", 200)]),
        ([(PROGRAM, 500)], []),
        (series(TICK, 300, 40, 700), []),
        ([*series(TICK, 300, 40, 700), (IDLE, 99), (TICK, 200)], []),
        ([*series(TICK, 300, 40), (TICK, 200), (SLOW, 400), (TICK, 50)], [("slow", 400)]),
        (series(TICK, *[5] * 20, 400, 5), [("tick", 400)]),
        (series(REBUILD, 400, 395, 402), [("rebuild", 400), ("rebuild", 395), ("rebuild", 402)]),
        ([(REBUILD, 200), (IDLE, 99), (REBUILD, 900)], [("rebuild", 200), ("rebuild", 900)]),
        ([(DRAIN, 2000)], []),
        ([(SERVE, 800), (RESUME, 400), (SERVE, 800)], [("resume", 400)]),
        ([(IDLE, 200), (RESUME, 600), (IDLE, 200)], [("resume", 600)]),
    ],
    ids=[
        "two callbacks",
        "strays",
        "collector",
        "program",
        "unclear",
        "habit",
        "callee",
        "outlier",
        "even",
        "apart",
        "flood",
        "halves",
        "promise",
    ],
)
def test_runs(runs, expected):
    assert hangs(timeline(*runs)) == expected


def test_short_tasks_are_seldom_a_hang_however_rarely_the_loop_is_caught():
    chance = random.Random(1)
    busy = (series(TICK, *(1 + int(chance.expovariate(1 / 150)) for _ in range(8))) for _ in range(200))
    assert sum(bool(hangs(timeline(*runs))) for runs in busy) <= 1


def test_a_run_does_not_last_through_a_gap_in_sampling():
    assert hangs(cpuprofile([TICK] * 30 + [IDLE], [1000] * 30 + [500_000], NODES)) == []


def test_chrome_says_where_its_tasks_are():
    def task(name, start_ms, length_ms):
        return {"name": name, "pid": 1, "tid": 7, "ts": 10**6 + start_ms * 1000, "dur": length_ms * 1000}

    events = [
        {"name": "Profile", "pid": 1, "tid": 7, "id": "0x1", "args": {"data": {"startTime": 10**6}}},
        chunk("0x1", 1, [TICK] * 300 + [SLOW] * 100 + [REBUILD] * 60, [1000] * 460, NODES),
        *(task("RunTask", start, 99) for start in (0, 100, 200)),
        task("RunTask", 300, 160),
        task("ThreadControllerImpl::RunTask", 301, 158),
    ]
    assert hangs(json.dumps(events)) == [("slow", 160)]
