"""The presets name groups for the user's code."""

from collections import Counter

import pytest

from hang_assets.stacks.columns import NONE
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.rules import load_rules
from tests.sources.profilers.profile_files import fixture, read


def meaningful(preset, stack):
    rows, functions = Functions.from_frames(stack)
    classes = load_rules(preset).noise_classes(functions)
    return [name for (name, *_), row in zip(stack, rows, strict=True) if classes[row] == NONE]


@pytest.mark.parametrize(
    ("preset", "name", "expected"),
    [
        ("node", "call_shape.cpuprofile", {"loop", "delay", "start"}),
        ("node", "retain.heapprofile.gz", {"keepLarge", "keepSmall"}),
        (
            "jvm",
            "dalvik_threads.hprof",
            {"Workers.spin", "Workers.work", "Workers$Sleeper.run", "RecordWithDalvik.main"},
        ),
        ("native", "two_heaps.pftrace", {"fill_cache", "com.example.churn.Allocator.alloc"}),
        (
            "native",
            "leaks.heaptrack.gz",
            {"leak_cache", "leak_calloc", "grow_buffer", "leak_in_thread", "inlined_alloc", "main"},
        ),
    ],
)
def test_recordings_are_named_for_their_programs(preset, name, expected):
    leaves = Counter()
    for sample in read(fixture(name)).samples:
        leaves.update(frame.split(" ")[0] for frame in meaningful(preset, sample.stack)[-1:])
    assert leaves.keys() == expected


@pytest.mark.parametrize(
    ("preset", "own", "noise"),
    [
        ("node", ("load /app/internal/fs.js:3", ""), [("readFileSync node:fs:441", ""), ("open", "v8")]),
        ("node", ("main /app/a.js:1", ""), [("Module._load node:internal/modules/cjs/loader:1031", "")]),
        ("jvm", ("javassist.Loader.run", "java"), [("java.lang.ClassLoader.loadClass", "java")]),
        ("native", ("app+0x11cd", "app"), [("libc.so.6+0x9e9a4", "libc.so.6"), ("malloc", "")]),
        (
            "native",
            ("Index::add(std::string const&)", "app"),
            [("void std::vector<int>::_M_realloc_insert<int>(int&&)", "app"), ("operator new(unsigned long)", "app")],
        ),
    ],
)
def test_a_frame_of_the_program_is_found_above_the_noise(preset, own, noise):
    assert meaningful(preset, [own, *noise]) == [own[0]]
