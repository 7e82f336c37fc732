import json

import pytest

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.profile import Frame
from tests.sources.profilers.profile_files import fixture, read, self_weights, stack_weights, total


def document(*profiles, names="abc"):
    """Its keys are in an order that hides the format from anything that reads only the start."""
    frames = [{"name": name} if isinstance(name, str) else name for name in names]
    return json.dumps({"name": "x" * 5000, "shared": {"frames": frames}, "profiles": profiles})


def sampled(samples, weights=None, unit="milliseconds", name="one"):
    return {
        "type": "sampled",
        "unit": unit,
        "name": name,
        "samples": samples,
        "weights": weights or [10] * len(samples),
    }


def evented(events):
    """`O0@1.5` opens frame 0 at 1.5 ms."""
    listed = [{"type": event[0], "frame": int(event[1]), "at": float(event[3:])} for event in events.split()]
    return {"type": "evented", "unit": "milliseconds", "events": listed}


def test_py_spy_keeps_its_lines_and_threads_and_loses_its_sleep():
    content = fixture("pyspy_threads.speedscope.json.gz")
    time, wall = read(content), read(content, "wall")
    assert (time.measure, time.measures) == ("time", ("time", "wall"))
    assert (total(wall, thread="sleeper"), total(time, thread="sleeper")) == (1_800_000, 0)
    joining = "Thread._wait_for_tstate_lock"
    assert (self_weights(wall)[joining], self_weights(time)[joining]) == (220_000, 0)
    assert self_weights(time)["rank"] == 350_000
    assert Frame("rank", "", "/tmp/app/threads.py", 13) in time.frames()


def test_pyinstrument_is_evented():
    profile = read(fixture("pyinstrument.speedscope.json.gz"))
    assert (self_weights(profile)["parse"], self_weights(profile)["lock.acquire"]) == (639_961, 0)
    assert profile.duration_ms == pytest.approx(1819.13, abs=0.01)


def test_rbspy_loses_its_sleep():
    content = fixture("rbspy.speedscope.json")
    sleeping = "Kernel#sleep [c function]"
    assert (self_weights(read(content, "wall"))[sleeping], self_weights(read(content))[sleeping]) == (407_472, 0)


def test_a_real_asyncio_program_has_its_two_long_tasks():
    # Among tasks of 8 ms, one works for 400 ms and one sleeps for 300. py-spy took its samples on a busy machine.
    hangs = read(fixture("asyncio.speedscope.json.gz"), "hangs").samples
    assert [
        [frame.name for frame in hang.stack if frame.name in ("rebuild", "blocking", "quick")] for hang in hangs
    ] == [["rebuild"], ["blocking"]]


def test_events_that_stop_far_short_of_the_end_are_a_loss():
    profile = read(document(evented("O0@0 C0@1") | {"endValue": 1000}))
    assert profile.losses == ("its events cover only 0.1% of the recording",)


def test_the_time_between_events_goes_to_the_open_stack():
    profile = read(document(evented("O0@0 O1@1 C1@3.5 O1@3.5 O2@4 C2@4 C1@5 C0@5 O2@9 C2@10")))
    assert stack_weights(profile) == {"a": 1000, "a;b": 4000, "c": 1000}


@pytest.mark.parametrize(
    ("unit", "measure", "weight"),
    [
        ("nanoseconds", "time", 1),
        ("seconds", "time", 1_200_000_000),
        ("bytes", "allocated", 1200),
        ("none", "samples", 1200),
    ],
)
def test_units_are_converted_after_adding(unit, measure, weight):
    profile = read(document(sampled([[0]] * 3, [400] * 3, unit)))
    assert (profile.measure, total(profile)) == (measure, weight)


def test_profiles_of_different_units_are_different_measures():
    content = document(sampled([[0]]), sampled([[1]], unit="bytes"))
    assert (stack_weights(read(content)), stack_weights(read(content, "live"))) == ({"a": 10_000}, {"b": 10})


def test_the_only_thread_that_works_is_kept_though_it_stays_on_one_line():
    assert total(read(document(sampled([[0], [1]]), sampled([[2]] * 100)))) == 1_020_000


def test_dotnet_trace_loses_its_ids_and_its_waits():
    wait = "System.Private.CoreLib.il!System.Threading.Monitor.Wait(class System.Object,int32)"
    names = ["Process64 app (71) Args: ", "(Non-Activities)", "Threads", "Thread (72)", "app!Main()", wait, "CPU_TIME"]
    content = document(sampled([[0, 1, 2, 3, 4], [0, 1, 2, 3, 4, 5, 6]]), names=names)
    assert stack_weights(read(content)) == {"app!Main()": 10_000}


def test_asyncio_tasks_are_hangs_even_when_they_sleep():
    files = {"_run_once": "asyncio/base_events.py", "select": "selectors.py", "_run": "asyncio/events.py"}
    names = [*({"name": name, "file": f"/lib/{file}"} for name, file in files.items()), "quick", "slow"]
    idle, quick, slow = [0, 1], [0, 2, 3], [0, 2, 4]
    content = document(sampled([idle] * 50 + [quick] * 5 + [slow] * 40 + [quick] * 10 + [idle]), names=names)
    assert stack_weights(read(content, "hangs")) == {"_run_once;_run;slow": 400_000}


@pytest.mark.parametrize(
    ("content", "measure", "cause"),
    [
        (document(sampled([[0]])), "hangs", r"'hangs' \(only a thread that runs .*it has: time, wall$"),
        (document(sampled([[3]])), None, "a frame that is not defined"),
        (document(sampled([[-1]])), None, r"samples\[0\]\[0\]"),
        (document(sampled([[0]], [1, 2])), None, "1 samples but 2 weights"),
        (document(sampled([[0]], unit="furlongs")), None, "furlongs"),
        (document(sampled([[0] * 10_001])), None, "more than 10,000 frames deep"),
        (document(evented("O0@0 O1@1 C0@2")), None, "event 3 closes a frame that is not the last"),
        (document(evented("O0@5 C0@2")), None, "event 2 is earlier"),
        (document(sampled([[0]]))[:-1], None, "cut off"),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_refusals_name_their_cause(content, measure, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        read(content, measure)
