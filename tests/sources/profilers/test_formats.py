"""What holds for every format: however a file is saved, cut or damaged, it gives its result or a named error."""

import codecs
import gzip
import itertools
import json
import tracemalloc

import pytest
import zstandard

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.profilers.registry import FORMATS
from hang_assets.stacks.measures import MEASURES
from tests.sources.profilers import fuzzing
from tests.sources.profilers.profile_files import fixture, read


def as_chrome_trace(cpuprofile):
    profile = json.loads(cpuprofile)
    data = {"timeDeltas": profile.pop("timeDeltas"), "cpuProfile": profile}
    return json.dumps([{"name": "ProfileChunk", "ts": 1, "args": {"data": data}}], indent=0).encode()


TEXT = {
    name: fixture(name)
    for name in (
        "call_shape.cpuprofile",
        "retain.heapprofile.gz",
        "dalvik_threads.hprof.txt",
        "jdk8_defaults.hprof.txt.gz",
        "leaks.heaptrack.gz",
        "leaks.raw.zst",
        "hermes_trace.json",
        "unclosed_trace.json",
        "pyinstrument.speedscope.json.gz",
    )
} | {"trace": as_chrome_trace(fixture("call_shape.cpuprofile")), "folded": "main;é 12\nmain;b c 3\n".encode()}
BINARY = {
    name: fixture(name) for name in ("dalvik_threads.hprof", "two_heaps.pftrace", "art_call_sites_deflate.pftrace")
}
FILES = TEXT | BINARY | {"gzip": gzip.compress(TEXT["folded"], mtime=0), "zstd": zstandard.compress(TEXT["folded"])}


@pytest.mark.parametrize("name", TEXT | BINARY)
def test_compression_changes_nothing(name):
    assert read(gzip.compress(FILES[name])) == read(zstandard.compress(FILES[name])) == read(FILES[name])


@pytest.mark.parametrize("name", TEXT)
def test_text_as_editors_save_it_changes_nothing(name):
    clean = TEXT[name]
    saved = [
        codecs.BOM_UTF8 + clean.replace(b"\n", b"\r\n"),
        b"\n" + clean.replace(b"\n", b"\n\n"),
        clean.replace(b"\n", b" \n"),
        clean.rstrip(),
        clean.decode().encode("utf-16"),
    ]
    assert [read(content) for content in saved] == [read(clean)] * len(saved)


@pytest.mark.parametrize(
    ("name", "offered"),
    [
        ("call_shape.cpuprofile", "time, hangs"),
        ("retain.heapprofile.gz", "live"),
        ("dalvik_threads.hprof", "samples"),
        ("two_heaps.pftrace", "allocated, live"),
        ("leaks.raw.zst", "live, peak, allocated, allocations"),
        ("folded", "samples, time, live, peak, allocated, allocations"),
    ],
)
def test_each_measure_is_read_or_refused_with_the_list(name, offered):
    assert read(FILES[name]).measure == offered.split(", ")[0]
    for measure in MEASURES:
        if measure in offered.split(", "):
            assert read(FILES[name], measure).measure == measure
        else:
            with pytest.raises(UnreadableInputError, match=f"no measure '{measure}'.*; it has: {offered}$"):
                read(FILES[name], measure)


@pytest.mark.parametrize("title", dict.fromkeys(row.title for row in FORMATS))
def test_damage_gives_a_sound_profile_or_a_named_error(title):
    outcomes = [fuzzing.is_read(*case) for case in itertools.islice(fuzzing.cases(title, seed=0), 40)]
    assert not all(outcomes)


def test_a_format_has_the_measures_that_its_row_lists():
    for row in FORMATS:
        for content in fuzzing.sample_files()[row.title] if row.measures else ():
            if len(content) < 30_000:
                assert set(read(content).measures) & set(MEASURES) <= set(row.measures), row.title


@pytest.mark.parametrize(
    "content",
    [
        fixture("stalls.otlp"),
        b"\0\0\x06\xdd" + fixture("stalls.otlp"),
        b"\n\x0e\n\x0c\n\x0a\n\x04host\x12\x02\n\0",
        b'{"resourceProfiles": []}',
    ],
    ids=["dictionary first", "framed", "resource first", "json"],
)
def test_otlp_is_refused_by_name(content):
    with pytest.raises(UnreadableInputError, match="it is OTLP"):
        read(content)


@pytest.mark.parametrize(
    "content",
    [BINARY["dalvik_threads.hprof"][:31] + b"\x01\0\0\0\0\xff\xff\xff\xffabc", b"\n\xff\xff\xff\x7f\x08"],
    ids=["hprof", "perfetto"],
)
def test_a_length_field_does_not_size_an_allocation(content):
    read(BINARY["two_heaps.pftrace"])  # So that loading Perfetto's classes is not counted.
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableInputError, match="cut off"):
            read(content)
        assert tracemalloc.get_traced_memory()[1] < 8 * 2**20
    finally:
        tracemalloc.stop()
