import io
from collections import Counter

import pytest

from hang_assets.errors import UnreadableInputError, UsageError
from hang_assets.exports import HPROF_WRITERS, export_profile
from hang_assets.queries.convert import convert_file
from hang_assets.sources.profilers import read_hprof_recording
from hang_assets.sources.profilers.hprof import JavaFrame, Recording, ThreadEnd, Trace
from tests.sources.profilers.profile_files import FIXTURES, fixture, read, stack_weights, total


def recording_of(content):
    return read_hprof_recording(io.BytesIO(content))


def samples_of(recording):
    samples = Counter()
    for trace_id, count in recording.counts.items():
        samples[recording.traces[trace_id]] += count
    return samples


def convert(name, to, measure=None):
    return convert_file(FIXTURES / name, to, measure, 128).content


@pytest.mark.parametrize(
    "name", ["dalvik_threads.hprof", "dalvik_empty.hprof", "jdk8_cutoff.hprof.gz", "jdk8_two_dumps.hprof.txt.gz"]
)
def test_a_binary_round_trip_keeps_everything(name):
    before, after = recording_of(fixture(name)), recording_of(convert(name, "hprof"))
    assert (after.start_ms, after.flags, after.depth) == (before.start_ms, before.flags, before.depth)
    assert after.thread_history == before.thread_history
    assert samples_of(after) == samples_of(before)
    # What Android's reader demands in strict mode.
    assert after.declared_total == after.counts.total()
    assert len(set(after.traces.values())) == len(after.traces)


@pytest.mark.parametrize("name", ["dalvik_threads.hprof.txt", "jdk8_two_dumps.hprof.txt.gz"])
def test_a_text_round_trip_keeps_threads_lines_and_samples(name):
    before, after = recording_of(fixture(name)), recording_of(convert(name, "hprof-text"))
    assert (after.start_ms, after.thread_history) == (before.start_ms, before.thread_history)
    assert samples_of(after) == samples_of(before)


def test_the_text_table_is_the_one_that_android_writes():
    def table(content):
        return content[content.index(b"CPU SAMPLES BEGIN") :].split()

    assert table(convert("dalvik_threads.hprof", "hprof-text")) == table(fixture("dalvik_threads.hprof.txt"))


@pytest.mark.parametrize("to", HPROF_WRITERS)
def test_traces_of_no_thread_get_a_stand_in(to):
    written = convert("jdk8_defaults.hprof.txt.gz", to)
    assert recording_of(written).thread_history[0].name == "(all threads)"
    assert set(read(written).samples) == set(read(fixture("jdk8_defaults.hprof.txt.gz")).samples)


@pytest.mark.parametrize("write", HPROF_WRITERS.values())
def test_a_trace_on_an_unknown_thread_is_refused(write):
    recording = Recording()
    recording.add_trace(1, Trace(7, (JavaFrame("A", "b"),)))
    recording.add_samples(1, 3)
    with pytest.raises(UsageError, match="thread 7, which never starts or ends"):
        write(recording)
    recording.add_thread_event(ThreadEnd(7))
    assert stack_weights(read(write(recording))) == {"A.b": 3}


@pytest.mark.parametrize("to", HPROF_WRITERS)
def test_other_profiles_keep_their_names_and_threads(to):
    for profile in (read(fixture("dalvik_threads.hprof")), read("f(a.b) /x.js:1;.g;h.;50% 7% 1 2 5\nf 1")):
        back = read(export_profile(profile, to))
        assert stack_weights(back) == stack_weights(profile)
        assert total(back, thread="encoder") == total(profile, thread="encoder")


def test_time_becomes_one_count_a_millisecond_without_losing_small_stacks():
    profile = read("".join(f"f{n} 400\n" for n in range(10)), "time")
    assert total(read(export_profile(profile, "hprof"))) == 4
    assert total(read(convert("long_tasks.cpuprofile", "hprof", "hangs"))) == 800


def test_counts_beyond_32_bits_are_refused():
    with pytest.raises(UsageError, match="at most 4,294,967,295 counts"):
        export_profile(read(f"a {2**32}"), "hprof")


@pytest.mark.parametrize(
    ("name", "measure", "cause"),
    [
        ("missing", None, "missing: No such file"),
        ("dalvik_threads.hprof", "live", r"threads\.hprof: .* it has: samples"),
    ],
)
def test_convert_names_the_file_at_fault(name, measure, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        convert(name, "hprof", measure)
