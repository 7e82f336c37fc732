"""Each sample of pprof, JFR and perf against its .expected.json, which says how it was computed."""

import dataclasses
from collections import Counter

import pycxxfilt
import pytest

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.jfr.chunks import read_chunks
from hang_assets.sources.profilers.jfr.names import Names
from hang_assets.streams import open_content
from tests.conformance.test_profiles import SAMPLES, answers, each_file, read
from tests.sources.profilers.profile_files import self_weights, total

pytestmark = pytest.mark.conformance

PPROF_MEASURES = {
    "samples": "samples",
    "cpu": "time",
    "contentions": "blocked_count",
    "delay": "blocked",
    "alloc_objects": "allocations",
    "alloc_space": "allocated",
    "inuse_objects": "objects",
    "inuse_space": "live",
}
JFR_WEIGHTS = {"nanoseconds": "duration", "bytes (tlabSize)": "tlabSize", "bytes (allocationSize)": "allocationSize"}


def near(expected, unit):
    """Each sample's time is rounded to a microsecond."""
    return pytest.approx(expected / 1000, abs=100, rel=0) if "nanoseconds" in unit else expected


def assert_heaviest(weights, expected, unit=""):
    assert {name: weights[name] for name, _ in expected} == {name: near(weight, unit) for name, weight in expected}
    assert [weight for _, weight in weights.most_common(len(expected))] == [near(pair[1], unit) for pair in expected]


@pytest.mark.parametrize("folder", ["pprof", "jfr", "perf"])
def test_there_are_samples(folder):
    assert list((SAMPLES / folder).glob("*.expected.json"))


@each_file("pprof")
def test_pprof(path):
    expected = answers(path)
    assert read(path).recorded.strftime("%FT%TZ") == expected["start"]
    assert read(path).duration_ms == (expected["duration_ns"] and expected["duration_ns"] / 1e6)
    for answer in expected["measures"]:
        measure = PPROF_MEASURES[answer["type"]]
        if expected["duration_ns"] and answer["type"].startswith("inuse"):
            with pytest.raises(UnreadableInputError, match="difference between two profiles"):
                read(path, measure)
            continue
        profile = read(path, measure)
        assert total(profile) == near(answer["total"], answer["unit"])
        # The one file with bare addresses is of a program that is loaded at 0x400000.
        leaves = Counter(
            {
                hex(int(name.partition("+")[2], 16) + 0x400000) if "+0x" in name else name: weight
                for name, weight in self_weights(profile).items()
            }
        )
        assert_heaviest(leaves, answer["top_self"], answer["unit"])
        if answer["threads"]:
            assert total(profile, thread="parca") == sum(weight for _, weight in answer["threads"])


def jfr_leaf(frame):
    """Spell a frame as `jfr print` does, but with dots between packages and without a library's folder."""
    if frame.name == "<unsymbolicated>":
        return frame.lib
    return frame.name if frame.lib in ("java", "") else f"{frame.lib}.{frame.name}"


def jfr_leaves(answer):
    return [
        (name.rpartition("/")[2] if name[0] == "/" else name.replace("/", "."), n) for name, n in answer["top_self"]
    ]


@each_file("jfr")
def test_every_jfr_event_is_decoded(path):
    """This includes the idle waits and sleeps that no measure holds."""
    with path.open("rb") as file:
        chunks = [(chunk, Names(chunk)) for chunk in read_chunks(open_content(file))]
    for answer in answers(path)["measures"]:
        leaves, threads, count = Counter(), Counter(), 0
        for chunk, names in chunks:
            for event in chunk.events(answer["type"]):
                weight = event.get(JFR_WEIGHTS.get(answer["unit"], "samples"), 1)
                weight = chunk.nanoseconds(weight) / 1000 if answer["unit"] == "nanoseconds" else weight
                stack = names.stack(event["stackTrace"])
                leaves[jfr_leaf(stack[-1]) if stack else ""] += weight
                threads[names.thread(event.get("sampledThread") or event.get("eventThread"))] += weight
                count += 1
        assert (count, leaves.total()) == (answer["samples"], near(answer["total"], answer["unit"]))
        assert_heaviest(leaves, jfr_leaves(answer), answer["unit"])
        assert_heaviest(threads, answer["threads"], answer["unit"])


@each_file("jfr")
def test_jfr_measures(path):
    expected = answers(path)
    by_type = {answer["type"].partition(".")[2]: answer for answer in expected["measures"]}
    profile = read(path, "samples")
    assert (profile.recorded.strftime("%FT%TZ"), profile.duration_ms) == (
        expected["start"],
        expected["duration_ns"] / 1e6,
    )
    if samples := by_type.get("ExecutionSample"):
        leaves = Counter()
        for sample in profile.samples:
            leaves[jfr_leaf(sample.stack[-1])] += sample.weight
        assert leaves.total() == samples["total"]
        assert_heaviest(leaves, jfr_leaves(samples))
    else:
        assert total(read(path, "time")) == 10_000 * expected["states"]["profiler.WallClockSample STATE_RUNNABLE"]
        assert self_weights(read(path, "wall")).most_common(1) == [("App.fib", 790 * 10_000)]
    if allocated := sum(answer["total"] for name, answer in by_type.items() if "TLAB" in name):
        assert total(read(path, "allocated")) == allocated
    # In the files with monitor waits, every park is on a lock. In the one without, none is.
    if "JavaMonitorEnter" in by_type:
        waited = by_type["JavaMonitorEnter"]["total"] + by_type["ThreadPark"]["total"]
        assert total(read(path, "waits")) == near(waited, "nanoseconds")
    elif "ThreadPark" in by_type:
        assert total(read(path, "waits")) == 0


@each_file("perf")
def test_perf(path):
    for answer in answers(path)["measures"]:
        event, unit = answer["type"].partition("/")[0], answer["unit"]
        is_clock = event == "cpu-clock"
        profile = read(path, None if is_clock else event)
        if unit == "count":
            counted = [sample._replace(weight=sample.events) for sample in profile.samples]
            profile = dataclasses.replace(profile, samples=counted)
        threads = Counter()
        for thread, weight in answer["threads"]:
            threads[thread.rpartition(" ")[0]] += weight
        idle = threads.pop("swapper", 0)
        assert total(profile) == near(answer["total"] - idle, unit)
        assert {name: total(profile, thread=name) for name in threads} == {n: near(w, unit) for n, w in threads.items()}
        leaves = self_weights(profile)
        leaves["[unknown]"] = leaves.pop("(unknown)", 0) + leaves.pop("<unsymbolicated>", 0)
        leaves["[unknown]"] += round(idle / 1000) if "nanoseconds" in unit else idle
        spelled = [(pycxxfilt.demangle(name) if name[:2] == "_Z" else name, n) for name, n in answer["top_self"]]
        assert_heaviest(leaves, spelled, unit)
        assert profile.duration_ms == pytest.approx(answers(path)["span_s"] * 1000)
