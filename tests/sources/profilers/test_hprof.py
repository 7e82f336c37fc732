import datetime as dt
import io
import struct

import pytest

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers import read_hprof_recording
from hang_assets.sources.profilers.hprof import JavaFrame
from hang_assets.sources.profiles import tabulate_profile
from hang_assets.sources.tables import PingRow
from tests.sources.profilers.profile_files import fixture, read, self_weights, stack_weights, total

TABLE = (
    "CPU SAMPLES BEGIN (total = 3) ven. déc. 25 15:48:25 2026\nrank\n 1 100,00 % 100,00 % 3 1 a.b\nCPU SAMPLES END\n"
)
TRACE = "TRACE 1:\n\ta.b(A.java:1)\n"
START = 'THREAD START (obj=1, id = 5, name="t", group="main")\n'
END = "THREAD END (id = 5)\n"


def binary(*records, id_size=4):
    header = b"JAVA PROFILE 1.0.1\0" + struct.pack(">IQ", id_size, 0)
    return header + b"".join(struct.pack(">BII", tag, 0, len(body)) + body for tag, body in records)


@pytest.mark.parametrize("name", ["dalvik_threads.hprof", "dalvik_threads.hprof.txt"])
def test_androids_two_encodings_give_the_same_samples(name):
    profile = read(fixture(name))
    assert (profile.unit, total(profile), profile.losses) == ("samples", 665, ())
    assert profile.recorded.replace(microsecond=0) == dt.datetime(2026, 12, 25, 15, 48, 25, tzinfo=dt.UTC)
    assert self_weights(profile)["Workers.spin"] == 308
    sleeper = stack_weights(profile, thread='sleeper, "idle" (1)')
    assert sleeper == {"java.lang.Thread.run;Workers$Sleeper.run;java.lang.Thread.sleep": 151}
    frames = read_hprof_recording(io.BytesIO(fixture(name))).traces[300004].frames
    assert [frame.line for frame in frames] == [-2, 16, 750]
    assert frames[1] == JavaFrame("Workers$Sleeper", "run", "Workers.java", 16)


@pytest.mark.parametrize("name", ["dalvik_empty.hprof", "dalvik_empty.hprof.txt"])
def test_an_empty_profile_is_accepted(name):
    profile = read(fixture(name))
    assert (profile.samples, profile.recorded) == ([], None)


def test_the_jdks_tables_are_added_up():
    profile = read(fixture("jdk8_two_dumps.hprof.txt.gz"))
    assert total(profile) == 61 + 90
    assert stack_weights(profile)["TwoDumps.main;Workers.index;Workers.spin"] == 88


def test_traces_without_a_thread_have_no_annotation():
    profile = read(fixture("jdk8_defaults.hprof.txt.gz"))
    assert (total(profile), {sample.annotations for sample in profile.samples}) == (210, {()})


def test_rows_dropped_by_the_cutoff_are_a_loss():
    profile = read(fixture("jdk8_cutoff.hprof.gz"))
    assert (total(profile), profile.losses) == (147, ("the agent's cutoff dropped 77 of 224 samples",))


def test_another_locale_an_empty_stack_and_an_end_with_no_start_are_accepted():
    profile = read(END + "TRACE 1:\n\t<empty>\n" + TABLE)
    assert (stack_weights(profile), profile.recorded) == ({"(no stack)": 3}, None)


def test_eight_byte_ids_and_unknown_records():
    content = binary(
        (0x01, struct.pack(">Q", 2**40) + b"run"),
        (0x77, b"anything"),
        (0x02, struct.pack(">IQIQ", 1, 0, 0, 2**40)),
        (0x04, struct.pack(">4QIi", 9, 2**40, 0, 0, 1, -1)),
        (0x05, struct.pack(">IIIQ", 1, 0, 1, 9)),
        (0x0D, struct.pack(">4I", 6, 1, 6, 1)),
        id_size=8,
    )
    assert stack_weights(read(content)) == {"run.run": 6}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (START + START + TRACE + TABLE, "thread 5 starts twice"),
        (START + END + END + TRACE + TABLE, "thread 5 ends twice"),
        (TRACE + TRACE + TABLE, "trace 1 is defined twice"),
        (TABLE, "trace 1, which is not defined"),
        (TRACE, "ends before its CPU samples"),
        (TRACE + TABLE.removesuffix("CPU SAMPLES END\n"), "cut off inside its table"),
        (TRACE + TABLE + "CPU SAMPLES BEG", "line 7 is not an HPROF record"),
        (TRACE + "CPU TIME (ms) BEGIN (total = 3)\n 1 100% 100% 3 1 a.b\n", r"has CPU TIME \(ms\) but no CPU samples"),
        (binary((0x1C, bytes(100)), (0x2C, b"")), "heap dump with no CPU samples"),
        (binary(id_size=3), "ids 3 bytes"),
        (binary((0x05, struct.pack(">III", 1, 0, 2**32 - 1))), "TRACE record has the wrong length"),
        (binary((0x0D, struct.pack(">II", 1, 2**32 - 1))), "CPU_SAMPLES record has the wrong length"),
        (binary((0x05, struct.pack(">4I", 1, 0, 1, 8))), "uses frame 8 before defining it"),
        (binary() + struct.pack(">BII", 1, 0, 2**32 - 1), "is cut off"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_files_are_refused_with_their_cause(content, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        read(content)


def test_threads_that_only_sleep_stay_out_of_a_dataset():
    profile = read(fixture("dalvik_threads.hprof"))
    tables = tabulate_profile(profile, PingRow(0, 0, 0, None))
    names = set(tables.frames["name"].to_pylist())
    assert self_weights(profile)["java.lang.Thread.sleep"] == 156
    assert {"java.lang.Thread.sleep", "java.lang.Object.wait", "Workers.spin"} & names == {"Workers.spin"}
