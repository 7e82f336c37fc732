"""The figures for the recorded files are those of the JDK's `jfr print`."""

import pytest

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.jfr.values import Cursor
from tests.sources.profilers.jfr_files import TYPES, ChunkBuilder
from tests.sources.profilers.profile_files import fixture, read, self_weights, stack_weights, total

STALLS = fixture("jdk17_stalls.jfr.gz")
SAMPLE, WALL = "jdk.ExecutionSample", "profiler.WallClockSample"


def test_samples_are_time_by_the_recorded_period():
    profile = read(STALLS)
    assert profile.measures == ("time", "samples", "waits", "hangs", "native_samples")
    assert (total(profile, thread="saver"), total(profile, thread="main")) == (1_480_000, 280_000)
    assert self_weights(read(STALLS, "samples"))["Stalls.spin"] == 175
    assert ("Stalls.layout", "java", "", 13) in {frame[:4] for frame in profile.frames()}
    assert (profile.recorded.isoformat()[:19], round(profile.duration_ms)) == ("2026-12-31T05:21:32", 2231)


def test_lock_waits_name_the_holder_and_are_hangs_one_by_one():
    waits = read(STALLS, "waits")
    assert self_weights(waits) == {"Stalls.readDocument": 887_245, "jdk.internal.misc.Unsafe.park": 604_523}
    assert stack_weights(waits, thread="main", holder="saver") == {"Stalls.main;Stalls.readDocument": 887_245}
    assert len(read(STALLS, "hangs").samples) == 6
    assert list(self_weights(read(STALLS, "hangs", hang_threshold_ms=250))) == ["Stalls.readDocument"]


def test_joined_chunks_have_their_own_ids_and_a_repeated_one_counts_once():
    two_runs = fixture("jdk17_two_runs.jfr.gz")
    for content in (two_runs, STALLS + two_runs):
        profile = read(content, "samples")
        assert (total(profile), self_weights(profile)["Stalls.spin"], round(profile.duration_ms)) == (306, 303, 4564)


def test_only_parks_on_locks_are_waits_and_ticks_are_converted():
    chunk = ChunkBuilder()
    for stack, blocker in [("A.pay", "ReentrantLock$NonfairSync"), ("A.idle", "AbstractQueuedSynchronizer$Condition")]:
        chunk.add("jdk.ThreadPark", "main", stack, 2_800_000, chunk.java_class(f"java/util/concurrent/locks/{blocker}"))
    assert stack_weights(read(chunk.build(ticks_per_second=2_800_000_000))) == {"A.pay": 1000}


def test_wall_time_leaves_out_threads_that_only_sleep_or_wait_for_work():
    chunk = ChunkBuilder().setting("jdk.ActiveRecording", event="wall").setting(SAMPLE, interval="0")
    chunk.add(WALL, "worker", "A.run;A.compute", chunk.state("RUNNABLE"), 1)
    chunk.add(WALL, "worker", "A.run;A.query;libc.so.6!read", chunk.state("SLEEPING"), 3)
    chunk.add(WALL, "worker", "java/util/concurrent/ThreadPoolExecutor.getTask", chunk.state("SLEEPING"), 90)
    chunk.add(WALL, "heartbeat", "A.sleep", chunk.state("SLEEPING"), 90)
    profile = read(chunk.build())
    assert (profile.measure, self_weights(profile)) == ("wall", {"A.compute": 50_000, "read": 150_000})
    assert ("read", "libc.so.6") in {frame[:2] for frame in profile.frames()}
    assert self_weights(read(chunk.build(), "time")) == {"A.compute": 50_000}


def test_cpu_and_wall_samples_of_one_type_are_kept_apart():
    chunk = ChunkBuilder().setting("jdk.ActiveRecording", event="cpu").setting(SAMPLE, interval="0", wall="200000000")
    chunk.add(SAMPLE, "main", "A.compute", chunk.state("DEFAULT"))
    chunk.add(SAMPLE, "main", "A.query", chunk.state("SLEEPING"))
    assert stack_weights(read(chunk.build())) == {"A.compute": 10_000}
    assert stack_weights(read(chunk.build(), "wall")) == {"A.query": 200_000}


@pytest.mark.parametrize("event", [None, "cache-misses"])
def test_time_is_not_made_up(event):
    chunk = ChunkBuilder().add(SAMPLE, "main", "A.run", 0)
    if event:
        chunk.setting("jdk.ActiveRecording", event=event).setting(SAMPLE, interval="1000")
    assert read(chunk.build()).measures == ("samples",)
    with pytest.raises(UnreadableInputError, match="does not say how often it took samples"):
        read(chunk.build(), "time")
    with pytest.raises(UnreadableInputError, match=r"neither lock waits nor timed samples.*it has: samples"):
        read(chunk.build(), "hangs")


def test_cpu_time_samples_carry_their_own_period_and_replace_the_others():
    chunk = ChunkBuilder().setting(SAMPLE, period="20 ms").add(SAMPLE, "main", "A.run", 0)
    chunk.add("jdk.CPUTimeSample", "main", "A.run", 7_000_000)
    assert (total(read(chunk.build())), total(read(chunk.build(), "samples"))) == (7000, 1)


def test_what_was_allocated_before_the_recording_or_recorded_twice_does_not_count():
    chunk = ChunkBuilder()
    for stack, weight in [("A.first", 10**12), ("A.later", 3000), ("A.later", 1000)]:
        chunk.add("jdk.ObjectAllocationSample", "main", stack, weight)
    assert stack_weights(read(chunk.build())) == {"A.first": 3000, "A.later": 4000}
    chunk.add("jdk.ObjectAllocationInNewTLAB", "main", "A.later", 4096)
    assert stack_weights(read(chunk.build())) == {"A.later": 4096}


def test_a_long_task_of_the_ui_thread_is_a_hang_and_short_ones_are_not():
    """The program is Window.java. It timed its one long task at 400 ms."""
    (hang,) = read(fixture("jdk17_window.jfr.gz"), "hangs").samples
    assert "Window.rebuildIndex" in [frame.name for frame in hang.stack]
    assert hang.weight / 1000 == pytest.approx(400, rel=0.1)
    assert hang.annotations == (("thread", "AWT-EventQueue-0"),)


def test_numbers_and_strings():
    assert Cursor(b"\xff" * 9).number() == -1
    assert Cursor(b"\x80" * 8 + b"\x40").number() == 2**62
    assert Cursor(b"\3\6\xed\xa0\xbd\xed\xb8\x80").text() == Cursor(b"\4\2\xbd\xb0\3\x80\xbc\3").text() == "\U0001f600"
    assert Cursor(b"\5\1\xe9").text() == "é"


def with_type(name, fields):
    return ChunkBuilder(TYPES | {name: fields}).add(SAMPLE, "main", "A.run", 0).build()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (STALLS[:-1], "is cut off"),
        (STALLS + b"FLR", "is cut off"),
        (STALLS + b"\n", "not another chunk"),
        (STALLS[:4] + b"\0\0\0\x09" + STALLS[8:], "JFR 0.9"),
        (STALLS[:16] + bytes(16) + STALLS[32:], "never finished"),
        (STALLS[:8] + b"\1" + STALLS[9:], "larger than 512 MiB"),
        (STALLS[:68] + b"\0" + STALLS[69:], "size is wrong"),
        (with_type("java.lang.Thread", "parent:java.lang.Thread"), "nest more than"),
        (with_type(SAMPLE, "startTime:long"), "does not fit"),
        (ChunkBuilder().build(), "has no samples"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(content, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        read(content)
