"""What holds for every format: however a file is saved, cut or damaged, it gives its result or a named error."""

import codecs
import contextlib
import gzip
import json
import tracemalloc

import pytest
import zstandard
from hypothesis import given, settings
from hypothesis import strategies as st

from hang_assets.errors import UnreadableInputError
from hang_assets.exports import FORMATS, export_profile
from hang_assets.stacks.measures import MEASURES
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
            with pytest.raises(UnreadableInputError, match=f"no measure '{measure}'; it has: {offered}$"):
                read(FILES[name], measure)


@st.composite
def damaged(draw, content):
    """Cut short, or with a few spans overwritten, removed or repeated."""
    positions = st.randoms(use_true_random=True).map(lambda source: source.randrange(len(content)))
    if draw(st.integers(0, 3)) == 0:
        return content[: draw(positions)]
    result = bytearray(content)
    patches = st.binary(max_size=4) | st.sampled_from(
        [b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"-", b"9" * 30, b"\n"]
    )
    for start in draw(st.lists(positions, min_size=1, max_size=3)):
        patch = draw(patches | st.just(content[start : start + 20] * 2))
        result[start : start + draw(st.sampled_from([len(patch), 0, 20]))] = patch
    return bytes(result)


@pytest.mark.parametrize("name", FILES)
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(data=st.data())
def test_damage_gives_a_sound_profile_or_a_named_error(name, data):
    with contextlib.suppress(UnreadableInputError):
        profile = read(data.draw(damaged(FILES[name])))
        assert all(sample.stack and sample.weight > 0 and sample.events > 0 for sample in profile.samples)
        assert export_profile(profile, data.draw(st.sampled_from([f for f in FORMATS if f != "hprof"]))) is not None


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
