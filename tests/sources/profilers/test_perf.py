"""The figures for the recorded files are those of `perf report`."""

import re

import pytest

from hang_assets.errors import UnreadableInputError
from hang_assets.pipeline.daily.processing.profiles import process_profiles
from hang_assets.stacks.profile import Frame
from hang_assets.stacks.rules import Rules
from tests.sources.profilers.profile_files import fixture, read, self_weights, stack_weights, total

TWO_EVENTS = fixture("two_events.perf.txt.gz").decode()
STACK = "\t 1260 leaf+0x17 (/app/shop)\n\t 12e0 main+0x6f (/app/shop)\n\n"


@pytest.mark.parametrize("name", ["two_events.perf.txt.gz", "no_stacks.perf.txt.gz"])
def test_events_are_kept_apart(name):
    profile = read(fixture(name))
    assert (profile.measures, profile.duration_ms) == (("time", "samples", "page-faults"), 776.382)
    assert self_weights(profile)["encode"] == 211_055
    assert total(read(fixture(name), "samples"), thread="io pool 2") == 18
    faults = read(fixture(name), "page-faults")
    assert (faults.unit, self_weights(faults)) == ("events", {"touch": 6200})


@pytest.mark.parametrize(
    "text",
    [
        TWO_EVENTS.replace("\n", "\r\n"),
        TWO_EVENTS.replace("\t", "    "),
        TWO_EVENTS.replace("\n\n", "\n").rstrip(),
        re.sub(r"(?m)^[ \t]+| +$", "", TWO_EVENTS),
        TWO_EVENTS.encode("utf-16"),
        TWO_EVENTS.replace(" ", "\xa0"),
    ],
    ids=["crlf", "spaces", "no blank lines", "stripped", "utf-16", "no-break spaces"],
)
def test_copied_text_reads_the_same(text):
    assert read(text) == read(TWO_EVENTS)


@pytest.mark.parametrize(
    ("first_line", "measures", "weight"),
    [
        ("pool 2 7/9 [003] 1.5: 2000 cpu-clock:ppp: ", ("time", "samples"), 2),
        ("pool 2 9 2026-04-01 10:00:00.5 1.5: 2000 task-clock:u:", ("time", "samples"), 2),
        ("pool 2 9 U 1.5: 2000 cycles:P:", ("cycles", "samples"), 2000),
        ("pool 2 9 2000 cpu_core/cycles:P/:", ("cycles", "samples"), 2000),
        ("pool 2 9 [-01] 1.5: cpu-clock:", ("samples",), 1),
        ("pool 2 9 1.5: ", ("samples",), 1),
        ("pool 2 9 1.5: sched:sched_switch: prev_comm=a 5 next: b", ("sched:sched_switch", "samples"), 1),
    ],
)
def test_columns_vary(first_line, measures, weight):
    profile = read(f"{first_line}\n{STACK}")
    assert (profile.measures, stack_weights(profile, thread="pool 2")) == (measures, {"main;leaf": weight})


def test_two_kinds_of_core_are_one_event_and_two_modifiers_are_not():
    def text(*events):
        return "".join(f"a 9 1.5: 10 {event}:\n{STACK}" for event in events)

    assert total(read(text("cpu_core/cycles/", "cpu_atom/cycles/"))) == 20
    assert set(read(text("cycles", "cycles:u")).measures) == {"cycles", "cycles:u", "samples"}


def test_idle_and_other_records_are_left_out():
    profile = read(
        "a 9 0.000000: PERF_RECORD_MMAP -1/0: [0x1(0x2) @ 0x1]: x [kernel.kallsyms]_text\n"
        f"swapper 0 [001] 1.0: 5000 cpu-clock:\n{STACK}a 9 [000] 1.5: 2000 cpu-clock:\n{STACK}"
        "a 9 [000] 1.6: PERF_RECORD_LOST lost 3\n"
    )
    assert (total(profile), profile.duration_ms, profile.losses) == (2, 500, ("perf lost samples",))


def test_frames():
    profile = read(
        "a 9 1.5: cycles:\n"
        "\tffffffffc0001000 ext4_read+0x6 (/lib/modules/6.1/ext4.ko.xz)\n"
        "\tffffffff81001000 [unknown] ([kernel.kallsyms])\n"
        "\t7f00 JS:*spin /app/a.js:2:14+0x1f (/tmp/perf-9.map)\n"
        "\t1100 mix+0x1 (inlined)\n"
        "\t1100 apply(void (*)(int)) const+0x1 (/app (old)/shop (deleted))\n"
        "\t1200 _Z4betav (/app/shop)\n"
        "\t6062 [unknown] ([unknown])\n"
    )
    assert [frame[:2] for frame in reversed(profile.samples[0].stack)] == [
        ("ext4_read", "[kernel.kallsyms]"),
        ("<unsymbolicated>", "[kernel.kallsyms]"),
        ("JS:*spin /app/a.js:2:14", "[jit]"),
        ("mix", "shop"),
        ("apply(void (*)(int)) const", "shop"),
        ("beta()", "shop"),
        ("(unknown)", ""),
    ]


def test_a_name_that_would_demangle_to_megabytes_stays_mangled():
    name = "_Z1f1AIiiE" + "".join(f"1BIS{part}_S{part}_S{part}_E" for part in "02468ACEG")
    assert self_weights(read(f"a 9 1.5: cycles:\n\t11 {name} (/a)\n")) == {name: 1}


def test_profiles_in_memory_keep_their_platform_so_that_a_diff_finds_their_stacks():
    processed = process_profiles([read(TWO_EVENTS)], Rules())
    assert set(processed.hangs["platform"].to_pylist()) == {"Linux"}


def test_source_lines():
    profile = read(
        "a 9 1.5: cycles:\n\t1159 mix+0x2\n  shop.c:7 (inlined)\n\t1159 main+0x2 (/app/shop)\n  shop.c:16\n"
        "\t1000 _start+0x2 (/app/shop)\n  shop[1000]\n\n"
        "   a 9 1.6: cycles: 5601159 main+0x2 (/app/shop)\n  shop.c:17\n"
    )
    assert [sample.stack for sample in profile.samples] == [
        (Frame("_start", "shop"), Frame("main", "shop", "shop.c", 16), Frame("mix", "shop", "shop.c", 7)),
        (Frame("main", "shop", "shop.c", 17),),
    ]


def test_the_header_gives_the_date_and_host():
    profile = read(f"# ========\n# captured on    : Sat Sep  4 10:27:47 2021\n# hostname : web1\n#\n{TWO_EVENTS}")
    assert profile.recorded.isoformat() == "2021-09-04T10:27:47+00:00"
    assert profile.labels == {"host": "web1", "platform": "Linux"}


@pytest.mark.parametrize(
    ("content", "measure", "cause"),
    [
        (b"PERFILE2h\0\0\0", None, "perf script --header -i perf.data"),
        (f"a 9 1.5: cycles:\n{STACK}Warning: lost 3 chunks\n", None, "line 5 is not a sample"),
        (f"a 9 1.5: cycles:\n{STACK[:-9]}", None, "cut off"),
        ("# ========\n# captured on    : Sat Sep  4 10:27:47 2021\n", None, "has no samples"),
        (TWO_EVENTS, "hangs", "only while it runs.*has: time, samples, page-faults"),
    ],
    ids=range(5),
)
def test_refusals_name_their_cause(content, measure, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        read(content, measure)
