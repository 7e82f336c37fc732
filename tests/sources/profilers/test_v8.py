import datetime as dt
import json
import re

import pytest

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.weighing import tally
from tests.sources.profilers.profile_files import fixture, read, self_weights, stack_weights, total


def node(node_id, name, url="", line=-1, **fields):
    return {"id": node_id, "callFrame": {"functionName": name, "url": url, "lineNumber": line}, **fields}


NODES = [node(1, "(root)", children=[2, 3, 4]), node(2, "(idle)"), node(3, "a"), node(4, "b")]


def cpuprofile(samples, deltas, nodes=NODES, **fields):
    return json.dumps({"nodes": nodes, "samples": samples, "timeDeltas": deltas, **fields})


def chunk(profile_id, ts, samples, deltas, nodes=()):
    data = {"cpuProfile": {"nodes": list(nodes), "samples": samples}, "timeDeltas": deltas}
    return {"name": "ProfileChunk", "pid": 1, "tid": 99, "id": profile_id, "ts": ts, "args": {"data": data}}


def test_call_shape_has_exactly_the_programs_branches():
    profile = read(fixture("call_shape.cpuprofile"))
    assert (profile.format, profile.measure, profile.unit, total(profile)) == ("v8-cpu", "time", "ms", 1_550_467)
    stacks = [[frame.name.split(" ")[0] for frame in sample.stack] for sample in profile.samples]
    under_start = {tuple(stack[stack.index("start") + 1 :]) for stack in stacks if "start" in stack}
    branches = [("foo", "delay", "loop"), ("foo", "bar", "delay", "loop"), ("foo", "baz", "delay", "loop")]
    assert set(branches) <= under_start <= {branch[:depth] for branch in branches for depth in range(5)}
    assert self_weights(profile)["loop /tmp/app/call_shape.js:3"] == 1_491_207


def test_long_tasks_become_hangs_charged_to_their_dominant_stacks():
    def hangs(**options):
        samples = read(fixture("long_tasks.cpuprofile"), "hangs", **options).samples
        return [(sample.stack[-2][0].split(" ")[0], sample.weight, sample.events) for sample in samples]

    assert hangs() == [("layoutPage", 199_408, 1), ("rebuildIndex", 600_198, 1)]
    assert hangs(hang_threshold_ms=40)[0] == ("parseConfig", pytest.approx(50_000, abs=1500), 1)


def test_equal_hangs_stay_apart():
    content = cpuprofile([4, 2, 4, 2, 3, 2], [0, 202_000, 90_000, 150_000, 5, 128_000])
    hangs = [(sample.stack[0].name, sample.weight) for sample in read(content, "hangs").samples]
    assert hangs == [("b", 202_000), ("b", 150_000)]


def test_a_sample_lasts_until_the_next_in_time_and_idle_is_left_out():
    # The times are 9000, 9100, 9060, 9400 and 9500.
    profile = read(cpuprofile([3, 4, 3, 2, 4], [9000, 100, -40, 340, 100]))
    assert stack_weights(profile) == {"a": 100, "b": 300}
    assert [sample.events for sample in profile.samples] == [2, 2]


@pytest.mark.parametrize(
    ("name", "url", "line", "frame"),
    [
        ("f", "file:///my%20app/a.js", 11, ("f /my app/a.js:12", "")),
        ("", "https://example.org/a.js?token=1#top", 0, ("(anonymous) https://example.org/a.js:1", "")),
        ("f", "C:\\C#\\a.js", -1, ("f C:\\C#\\a.js", "")),
        ("f", "/c#/a.js", -1, ("f /c#/a.js", "")),
        ("f", "data:text/javascript,f()", 0, ("f data::1", "")),
        ("a\x1eb\x1f", "", 3, ("a\ufffdb\ufffd", "")),
        ("(program)", "", -1, ("(program)", "")),
    ],
)
def test_frame_spelling(name, url, line, frame):
    assert read(cpuprofile([1, 1], [0, 5], [node(1, name, url, line)])).samples[0].stack[0][:2] == frame


@pytest.mark.parametrize(("script", "lib"), [(0, "v8"), ("0", "v8"), ("82", "")])
def test_only_a_function_of_no_script_is_a_built_in(script, lib):
    nodes = [{"id": 1, "callFrame": {"functionName": "sort", "scriptId": script}}]
    assert read(cpuprofile([1, 1], [0, 5], nodes)).samples[0].stack[0][:2] == ("sort", lib)


def test_the_old_layout_counts_lines_from_one_and_may_have_a_spare_timestamp():
    callee = {"id": 2, "functionName": "f", "url": "/a.js", "lineNumber": 7, "hitCount": 3}
    old = {"head": {"id": 1, "functionName": "(root)", "children": [callee]}, "startTime": 10, "endTime": 12}
    sampled = old | {"samples": [2, 2], "timestamps": [100, 130, 900]}
    assert stack_weights(read(json.dumps(sampled))) == {"f /a.js:7": 30}
    assert stack_weights(read(json.dumps(old))) == {"f /a.js:7": 2_000_000}


def test_hit_counts_share_out_the_duration_when_there_are_no_samples():
    nodes = [NODES[0], node(2, "(idle)", hitCount=6), node(3, "a", hitCount=3), node(4, "b", hitCount=1)]
    content = cpuprofile([], [], nodes, startTime=500, endTime=1500)
    assert stack_weights(read(content)) == {"a": 300, "b": 100}
    with pytest.raises(UnreadableInputError, match=r"no measure 'hangs' .*; it has: time$"):
        read(content, "hangs")


def test_a_chrome_trace_is_joined_by_profile_and_named_by_thread():
    nodes = [node(1, "(root)"), node(2, "a", parent=1), node(3, "b", parent=2)]
    whole = {"data": {"cpuProfile": json.loads(cpuprofile([4, 4], [0, 7]))}}
    events = [
        chunk("0x1", 20, [3, 77, 2], [10, 20, 40], nodes[2:]),
        chunk("0x1", 10, [2], [5000], nodes[:2]),
        {"name": "ProfileChunk", "pid": 1, "id": "0x1", "ts": 15, "args": {}},
        {"name": "Profile", "pid": 1, "tid": 7, "id": "0x1", "ts": 1},
        {"name": "CpuProfile", "pid": 1, "tid": 8, "args": whole},
        {"name": "thread_name", "pid": 1, "tid": 7, "args": {"name": "CrRendererMain"}},
        {"name": "thread_name", "pid": 1, "tid": 8, "args": {"name": "Worker"}},
        {"name": "process_name", "pid": 1, "args": {"name": "Renderer"}},
        {"name": "Other", "ts": "soon", "args": {"name": 3, "data": []}},
    ]
    profile = read(json.dumps({"metadata": {"startTime": "2026-03-04T23:30:00-02:00"}, "traceEvents": events}))
    assert stack_weights(profile, process="Renderer", thread="CrRendererMain") == {"a": 10, "a;b": 20, "(unknown)": 40}
    assert stack_weights(profile, thread="Worker") == {"b": 7}
    assert profile.recorded == dt.datetime(2026, 3, 5, 1, 30, tzinfo=dt.UTC)
    assert profile.losses == ("the stacks of 1 samples are missing",)
    assert read(json.dumps(events)).samples == profile.samples


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("bun_gaps.cpuprofile", {"poll": 40_000, "rebuild": 200_000}),
        ("unclosed_trace.json", {"parse": 4000, "render": 6000}),
        ("two_profiles_trace.json", {"parse": 8000, "render": 12_000}),
        ("hermes_trace.json", {"main;parse": 20_000, "main;render": 30_000}),
    ],
)
def test_other_producers(name, expected):
    weights = stack_weights(read(fixture(name)))
    assert {re.sub(" [^;]*", "", stack): weight for stack, weight in weights.items()} == expected


def test_a_thread_keeps_profiles_that_follow_one_another_and_the_first_of_those_that_overlap():
    events = []
    for name, start, sampled in (("0x1", 100, 3), ("0x2", 105, 4), ("0x3", 200, 3)):
        events.append({"name": "Profile", "pid": 1, "tid": 7, "id": name, "args": {"data": {"startTime": start}}})
        events.append(chunk(name, start, [sampled, 2], [0, 10], NODES))
    assert stack_weights(read(json.dumps(events))) == {"a": 20}


def test_a_heap_profile_is_weighed_by_self_size():
    profile = read(fixture("retain.heapprofile.gz"))
    assert (profile.measure, profile.unit, total(profile)) == ("live", "bytes", 21_704_608)
    assert self_weights(profile)["keepLarge"] == 17_559_232


def nested_heap(depth):
    return '{"head":' + '{"callFrame":{"functionName":"f"},"selfSize":1,"children":[' * depth + "]}" * depth + "}"


def test_nested_profiles_may_be_deeper_than_v8_records():
    assert max(len(sample.stack) for sample in read(nested_heap(300)).samples) == 300


def test_a_tree_that_stands_for_too_many_frames_is_refused(monkeypatch):
    monkeypatch.setattr(tally, "MAX_FRAMES", 1000)
    with pytest.raises(UnreadableInputError, match="more than 1,000 frames in all"):
        read(nested_heap(50))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (nested_heap(50_000), "nested far deeper"),
        (cpuprofile([1, 1], [0, 1], [node(1, "a", children=[2]), node(2, "b", children=[1])]), "its own caller"),
        (cpuprofile([3, 3], [0]), "2 samples but 1 times"),
        (cpuprofile([3, 3], [0, 1e300]), r"timeDeltas\[1\]"),
        (cpuprofile([3], [0])[:-1], "cut off or damaged"),
        ('{"name": "package"}', "JSON of some other kind"),
        (fixture("unclosed_trace.json")[:-40], "cut off or damaged"),
        ('[{"name": "Paint"}]', "holds no CPU profile"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_files_are_refused_with_their_cause(content, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        read(content)
