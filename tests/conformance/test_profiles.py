"""Every sample profile against the answers of independent tools, which are in its .expected.json."""

import json
import os
import re
from collections import Counter
from pathlib import Path

import pycxxfilt
import pytest

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers import read_hprof_recording, read_profile
from hang_assets.sources.profilers.hprof import ThreadStart
from tests.sources.profilers.profile_files import self_weights, stack_weights, total

pytestmark = pytest.mark.conformance

SAMPLES = Path(os.environ.get("CONFORMANCE_DATA", "")) / "samples"
ANSWERS = ".expected.json"


def each_file(folder, *patterns):
    found = (path for pattern in patterns or ["*"] for path in (SAMPLES / folder).glob(pattern + ANSWERS))
    paths = sorted(Path(str(path).removesuffix(ANSWERS)) for path in found)
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def answers(path):
    return json.loads(Path(f"{path}{ANSWERS}").read_text())


def read(path, measure=None):
    with path.open("rb") as file:
        return read_profile(file, measure)


def v8_self_weights(profile):
    """By function name alone, as the oracles list them."""
    weights = Counter()
    for label, weight in self_weights(profile).items():
        weights[label if re.fullmatch(r"\([^)]*\)", label) else label.split(" ")[0]] += weight
    return weights


@pytest.mark.parametrize("folder", ["v8", "hprof", "heapprofd", "heaptrack", "speedscope", "firefox", "otlp"])
def test_the_samples_are_there(folder):
    assert list((SAMPLES / folder).glob(f"*{ANSWERS}")), "CONFORMANCE_DATA must name the folder that holds samples/"


@each_file("v8", "*.cpuprofile", "*.json")
def test_v8_cpu_profiles_and_chrome_traces(path):
    expected, profile = answers(path), read(path)
    oracle_time = sum(thread["non_idle"] for thread in expected["speedscope_1.25.0"])
    assert total(profile) == pytest.approx(oracle_time, rel=0.01)

    oracle_self = Counter()
    for thread in expected["speedscope_1.25.0"]:
        oracle_self.update({name: time for name, time in thread["top_self"] if not name.startswith("(anonymous")})
    ours = v8_self_weights(profile)
    for name, time in oracle_self.items():
        assert ours[name] == pytest.approx(time, abs=oracle_time / 100), name

    plain = Counter()
    for thread in expected["plain"]:
        plain.update(dict(thread["top_self_us"]))
    assert total(profile) == sum(thread["span_us"] for thread in expected["plain"]) - plain.pop("(idle)", 0)
    assert ours["(unknown)"] == plain["(undefined node)"]


@each_file("v8", "*.heapprofile")
def test_v8_heap_profiles(path):
    (expected,), profile = answers(path)["speedscope_1.25.0"], read(path)
    assert total(profile) == expected["total"]
    by_frame = {(label.split(" ")[0], size) for label, size in self_weights(profile).items()}
    by_name = v8_self_weights(profile)
    for name, size in expected["top_self"]:
        assert name.startswith("(anonymous") or by_name[name] == size or (name, size) in by_frame, name


@each_file("hprof")
def test_hprof(path):
    expected, profile = answers(path), read(path)
    assert total(profile) == expected["samples"]
    assert dict(expected["top_self_samples"]).items() <= self_weights(profile).items()
    assert dict(expected["top_stacks_samples"]).items() <= stack_weights(profile).items()

    with path.open("rb") as file:
        recording = read_hprof_recording(file)
    by_thread = Counter()
    for trace_id, count in recording.counts.items():
        by_thread[str(recording.traces[trace_id].thread)] += count
    assert by_thread == expected["samples_by_thread_id"]
    ours = {
        "start_ms": recording.start_ms,
        "flags": recording.flags,
        "depth": recording.depth,
        "thread_events": [
            ["START", event.thread, event.name] if isinstance(event, ThreadStart) else ["END", event.thread, None]
            for event in recording.thread_history
        ],
    }
    for key in ours.keys() & expected.keys():
        assert ours[key] == expected[key], key
    assert recording.declared_total == sum(expected.get("declared_totals", [expected["samples"]]))


def demangled(oracle_stack):
    return ";".join(pycxxfilt.demangle(name) or name for name in oracle_stack.split(";"))


def unnamed_as_the_oracle_has_them(weights):
    merged = Counter()
    for names, weight in weights.items():
        merged[re.sub(r"[^;]*\+0x[0-9a-f]+|\(unknown\)", "(unnamed)", names)] += weight
    return merged


@each_file("heapprofd")
def test_heapprofd(path):
    heaps, default = answers(path)["heaps"], read(path)
    assert total(default) == sum(heap["allocated_bytes"] for heap in heaps)
    for heap in heaps:
        name = heap["heap"].replace("unknown", "libc.malloc")
        for kind in ("allocated", "live"):
            if heap[f"{kind}_bytes"] is None:
                continue
            # The oracle reports the peak of a dump-at-max trace as both allocated and live.
            profile = default if default.measure == "peak" else read(path, kind)
            assert total(profile, heap=name) == heap[f"{kind}_bytes"]
            ours = unnamed_as_the_oracle_has_them(self_weights(profile, heap=name))
            for function, size in heap[f"top_self_{kind}"]:
                assert ours[demangled(function)] == size, function
        ours = unnamed_as_the_oracle_has_them(stack_weights(default, heap=name))
        for stack, size in heap["top_stacks_allocated"]:
            assert ours[demangled(stack)] == size, stack
        if heap["process"]:
            assert total(default, heap=name, process=heap["process"]) == heap["allocated_bytes"]


@each_file("heaptrack")
@pytest.mark.parametrize(
    ("measure", "key"), [("live", "leaked_bytes"), ("peak", "peak_bytes"), ("allocations", "allocations")]
)
def test_heaptrack(path, measure, key):
    expected, profile = answers(path), read(path, measure)
    assert total(profile) == expected[key]
    if ".raw." in path.name:
        return  # It has no names to compare.
    # heaptrack_print empties template brackets, and charges inlined code to the function around it.
    outer_functions = {"inlined_alloc": "leak_inlined", "calloc": "allocate_dtv"}
    leaves = Counter()
    for name, weight in self_weights(profile).items():
        leaves[outer_functions.get(name) or re.sub(r"<.*>", "<>", name).rpartition("+")[2]] += weight
    for function, weight in expected[f"top_self_{key}"]:
        assert leaves[f"0x...{function[-3:]}" if function.startswith("0x") else function] == weight, function


@each_file("speedscope")
def test_speedscope(path):
    threads = answers(path)["measures"]
    is_time = threads[0]["unit"] == "seconds"
    profile, scale = read(path, "wall" if is_time else "samples"), 10**6 if is_time else 1
    assert total(profile) == pytest.approx(scale * sum(thread["total"] for thread in threads), abs=len(profile.samples))
    for thread in threads:
        name = thread["profile"].split('"')[1] if '"' in thread["profile"] else thread["profile"]
        ours = self_weights(profile, thread=name) if name and len(threads) > 1 else self_weights(profile)
        if not name:  # The main thread has no name, so it has no annotation.
            ours -= self_weights(profile, thread="hasher") + self_weights(profile, thread="sleeper")
        for function, weight in thread["top_self"]:
            assert ours[function] == pytest.approx(scale * weight, abs=5 * is_time), function


@each_file("firefox")
def test_firefox_profiler(path):
    expected, profile = answers(path), read(path, "samples")
    (measure,) = expected["measures"]
    assert total(profile) == measure["total"]
    assert total(read(path, "wall")) == measure["total"] * expected["interval_ms"] * 1000
    leaves = Counter()
    for sample in profile.samples:
        leaf = sample.stack[-1]
        leaves[f"{leaf.name} {leaf.file}" if leaf.name == "(root scope)" else leaf.name] += sample.weight
    assert dict(measure["top_self"]).items() <= leaves.items()
    assert 0 <= profile.recorded.timestamp() - expected["meta_start_time_ms"] / 1000 + 0.001 < 330
    if expected["duration_ms"]:
        assert profile.duration_ms == pytest.approx(expected["duration_ms"])
    for thread in expected["thread_details"]:
        if thread["max_event_delay_ms"]:
            assert total(profile, process=thread["process"]) == thread["samples"]


def test_the_firefox_profilers_own_conversion_changes_no_stack():
    gecko, processed = (read(next((SAMPLES / "firefox").glob(f"{name}*.gz"))) for name in ("gecko34", "processed70"))
    assert stack_weights(gecko) == stack_weights(processed)


@each_file("otlp")
def test_otlp_is_refused(path):
    with pytest.raises(UnreadableInputError, match="it is OTLP"):
        read(path)
