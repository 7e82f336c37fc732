"""The figures for the recorded files are those of `go tool pprof -top`."""

import pytest

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.profile import MAX_DEPTH, Frame
from tests.sources.profilers.pprof_files import GO_BLOCK, GO_HEAP, add_string, pprof, pprof_message
from tests.sources.profilers.profile_files import fixture, read, self_weights, stack_weights, total


def test_a_go_cpu_profile_has_times_files_lines_and_a_date():
    profile = read(fixture("shop_cpu.pb.gz"))
    assert (profile.measure, profile.unit, profile.measures) == ("time", "ms", ("time", "samples"))
    assert total(profile) == 330_000
    assert sum(sample.events for sample in profile.samples) == 33
    assert {frame[:3] for frame in profile.frames() if "Discount" in frame.name} == {
        ("main.applyDiscount", "go", "./shop.go")
    }
    assert profile.recorded.date().isoformat() == "2026-12-31"
    assert profile.duration_ms > total(profile) / 1000 / 2
    assert profile.totals_of_process is None


def test_inlined_calls_are_frames_in_order():
    profile = read(fixture("shop_mutex.pb.gz"))
    heaviest = max(profile.samples, key=lambda sample: sample.weight)
    assert [(frame.name, frame.line) for frame in heaviest.stack[-2:]] == [
        ("main.post", 51),
        ("sync.(*Mutex).Unlock", 65),
    ]


def test_block_and_mutex_profiles_are_never_one_measure():
    assert read(fixture("shop_block.pb.gz")).measures == ("waits", "wait_count", "blocked", "blocked_count")
    assert read(fixture("shop_mutex.pb.gz")).measures == ("contention", "contention_count")
    assert not read(pprof(GO_BLOCK, []), "contention").samples


def test_waits_leave_out_goroutines_that_wait_for_work():
    content = fixture("shop_block.pb.gz")
    assert self_weights(read(content)) == {"sync.(*Mutex).Lock": 93_367}
    assert total(read(content, "blocked")) == pytest.approx(186_038, abs=2)


def test_the_file_names_its_default_and_only_totals_name_their_process():
    content = fixture("shop_allocs_3.pb.gz")
    allocated = read(content)
    assert allocated.measures == ("allocated", "live", "objects", "allocations")
    assert (total(allocated), allocated.sampling_interval) == (53_268_283, 512 * 1024)
    assert read(content, "live").totals_of_process is None
    assert allocated.totals_of_process == read(fixture("shop_allocs_1.pb.gz")).totals_of_process
    assert allocated.totals_of_process != read(fixture("shop_allocs_other_process.pb.gz")).totals_of_process


@pytest.mark.parametrize(
    ("sample_type", "measure", "unit", "weight"),
    [
        ("cpu/nanoseconds", "time", "ms", 3),
        ("cpu-time/milliseconds", "time", "ms", 3_000_000),
        ("wall/microseconds", "wall", "ms", 3000),
        ("lock_time/nanoseconds", "waits", "ms", 3),
        ("alloc_size/bytes", "allocated", "bytes", 3000),
        ("alloc_samples/count", "allocations", "allocations", 3000),
        ("space/kilobytes", "live", "bytes", 3000 * 1024),
        ("objects/count", "objects", "allocations", 3000),
        ("goroutine/count", "goroutines", "events", 3000),
        ("exception/count", "exception", "events", 3000),
        ("live/count", "live_in_events", "events", 3000),
    ],
)
def test_sample_types_become_measures(sample_type, measure, unit, weight):
    profile = read(pprof(sample_type, [("a;b", [3000])]))
    assert (profile.measure, profile.unit, total(profile)) == (measure, unit, weight)


def test_counts_are_time_only_with_a_period():
    samples = [("a", [7])]
    assert total(read(pprof("samples/count", samples, period_type="cpu/nanoseconds", period=10**7))) == 70_000
    with pytest.raises(UnreadableInputError, match=r"no measure 'time'; it has: samples$"):
        read(pprof("samples/count", samples), "time")


def test_labels_are_annotations_unless_they_differ_for_every_request():
    samples = [("a", [1], {"thread name": "io", "route": "/pay", "span_id": span, "bytes": 16}) for span in "xy"]
    (sample,) = read(pprof("samples/count", samples)).samples
    assert (sample.weight, sample.annotations) == (2, (("route", "/pay"), ("thread", "io")))


def test_a_heap_over_a_period_is_read_for_what_was_allocated():
    for change in (-64, 64):
        content = pprof(GO_HEAP, [("a", [2, 128, 1, change])], duration_nanos=30 * 10**9)
        profile = read(content)
        assert (profile.measure, total(profile), profile.duration_ms) == ("allocated", 128, 30_000)
        assert profile.totals_of_process is None
        with pytest.raises(UnreadableInputError, match=r"'live' is a difference.*It also has: allocated, allocations"):
            read(content, "live")


def test_sleep_is_left_out():
    samples = [
        ("runtime.goexit;main.tick;runtime.gopark", [900]),
        ("runtime.goexit;main.serve;main.query;runtime.gopark", [30]),
        ("runtime.goexit;main.serve;main.render", [5]),
        ("(idle)", [900]),
    ]
    assert self_weights(read(pprof("wall/microseconds", samples))) == {"runtime.gopark": 30, "main.render": 5}
    assert total(read(pprof("goroutine/count", samples[:3]))) == 935


def test_ids_are_not_positions_and_a_stack_may_be_empty():
    message = pprof_message("samples/count", [("a;b", [1]), ("", [2])])
    message.location[0].id, message.location[1].id = message.sample[0].location_id[:] = 2**64 - 1, 5
    assert stack_weights(read(message.SerializeToString())) == {"a;b": 1, "(no stack)": 2}


def test_an_address_keeps_what_symbols_need():
    message = pprof_message("samples/count", [("a", [1])])
    names = {
        "filename": add_string(message, "/usr/lib/libz.so"),
        "build_id": add_string(message, "0123456789abcdef" * 2),
    }
    message.mapping.add(id=9, memory_start=0x7F0000003000, file_offset=0x2000, **names)
    location = message.location[0]
    location.ClearField("line")
    location.mapping_id, location.address = 9, 0x7F0000003010
    debug_id = "67452301AB89EFCD0123456789ABCDEF0"
    expected = Frame("libz.so+0x2010", "libz.so", debug_id=debug_id, offset=0x2010)
    assert read(message.SerializeToString()).frames() == [expected]
    # lld loads code a page further on than it lies in the file, which only the module's first mapping shows.
    message.mapping.add(id=8, memory_start=0x7F0000000000, **names)
    assert read(message.SerializeToString()).frames()[0].offset == 0x3010


def test_node_functions_are_spelled_as_in_its_own_profiles():
    message = pprof_message("wall/microseconds", [("./a.js:spin:1", [1])], file="/app/a.js")
    message.function[0].system_name = add_string(message, "spin")
    assert read(message.SerializeToString()).frames() == [Frame("spin /app/a.js:1", "", "/app/a.js", 1)]


GOOD = pprof("samples/count", [("a;b", [1])])


def changed(change):
    message = pprof_message("samples/count", [("a;b", [1])])
    change(message)
    return message.SerializeToString()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GOOD[:-1], "cut off or damaged: it is not valid protobuf"),
        (GOOD[:-3], "string or function that is not defined"),
        (GOOD * 2, "cannot be joined"),
        (changed(lambda message: message.sample[0].location_id.append(0)), "location that is not defined"),
        (changed(lambda message: message.sample[0].value.append(1)), "one value for each sample type"),
        (pprof("cpu/seconds", [("a", [2**62])]), "add up to more than"),
        (pprof("samples/count", [("a;" * (MAX_DEPTH + 1), [1])]), "frames deep"),
        (pprof("cpu/nanoseconds", [("a", [5]), ("b", [-5])]), "difference between two profiles.*hang-assets diff"),
        (pprof("a\x1b/count", []), "not a short text"),
        (b"heap profile: 1: 16 [2: 32] @ heap/1048576\n", "without `debug=1`"),
        (b"goroutine profile: total 4\n", "without `debug=1`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_their_cause(content, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        read(content)


def test_millions_of_empty_entries_are_refused_before_they_fill_memory():
    with pytest.raises(UnreadableInputError, match="may have about 4,000,000 samples"):
        read(GOOD + b"\x12\x00" * 4_000_001)


def test_hangs_are_refused_with_the_reason():
    with pytest.raises(UnreadableInputError, match=r"its samples have no times.*it has: samples"):
        read(GOOD, "hangs")
