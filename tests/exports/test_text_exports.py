import dataclasses

import pytest

from hang_assets.errors import UsageError
from hang_assets.exports import FORMATS, export_profile, three_sigma_margin
from hang_assets.stacks.profile import Frame, Profile, Sample
from tests.sources.profilers.profile_files import fixture, read, stack_weights

MAIN = Frame("main", "app")
PROFILE = Profile(
    "pings",
    "hangs",
    "ms",
    [
        Sample((MAIN, Frame("paint", "xul")), 1500, 1, (("thread", "Gecko"),)),
        Sample((MAIN, Frame("paint", "libxul.so")), 2500, 1, (("thread", "Renderer"),)),
        Sample((MAIN, Frame("<unsymbolicated>", "gl.dll"), Frame("paint", "xul")), 5000),
        Sample((MAIN,), 250),
        Sample((), 750),
    ],
)


def text(profile, format):
    return export_profile(profile, format).decode()


def test_folded_sums_over_threads_and_libs():
    assert text(PROFILE, "folded") == (
        "(no stack) 750\nmain 250\nmain;<unsymbolicated> gl.dll;paint 5000\nmain;paint 4000\n"
    )


def test_the_tree_has_each_function_once_among_its_siblings():
    assert text(PROFILE, "tree").splitlines() == [
        "hangs: 10.0 ms",
        "",
        "total  share  self  function",
        "  9.2  92.5%   0.2  main",
        "  5.0  50.0%   0.0    <unsymbolicated> gl.dll",
        "  5.0  50.0%   5.0      paint",
        "  4.0  40.0%   4.0    paint",
        "  0.8   7.5%   0.8  (no stack)",
    ]


def test_the_tree_of_a_sampled_heap_shows_margins_and_losses():
    profile = dataclasses.replace(read(fixture("two_heaps.pftrace"), "live"), losses=("it overran",))
    assert text(profile, "tree").splitlines()[:6] == [
        "live: 24,576 bytes",
        "Bytes are approximate: one sample was taken for every 4,096 on average.",
        "Warning: it overran",
        "",
        " total  ±3 sigma   share    self  function",
        "24,576   ±30,096  100.0%       0  main",
    ]


def test_margins():
    assert three_sigma_margin(400, 101) == 600
    assert three_sigma_margin(400, 1) == 0


def test_a_deep_tree_needs_no_recursion_and_bounded_indentation():
    lines = text(read("f;" * 5000 + " 1"), "tree").splitlines()
    assert len(lines) == 3 + 5000
    assert lines[-1].endswith(" [4999] f")
    assert len(lines[-1]) < 600


def test_names_stay_text():
    profile = Profile(
        "folded", "samples", "samples", [Sample((Frame("# a;b", ""), Frame("c\nd 9\x1b[2J\u2028", "")), 2)]
    )
    assert stack_weights(read(export_profile(profile, "folded"))) == {"(#) a:b;c\ufffdd 9\ufffd[2J\ufffd": 2}
    for format in ("tree", "hprof-text"):
        assert "c\ufffdd 9\ufffd[2J\ufffd" in text(profile, format)


def test_folded_reads_back_in_microseconds():
    profile = read(fixture("long_tasks.cpuprofile"))
    assert stack_weights(read(export_profile(profile, "folded"), "time")) == stack_weights(profile)


@pytest.mark.parametrize("format", FORMATS)
def test_the_order_of_samples_does_not_matter_and_none_are_needed(format):
    assert export_profile(dataclasses.replace(PROFILE, samples=PROFILE.samples[::-1]), format) == export_profile(
        PROFILE, format
    )
    assert bool(export_profile(dataclasses.replace(PROFILE, samples=[]), format)) == (format != "folded")


def test_an_unknown_format_is_refused_with_the_list():
    with pytest.raises(UsageError, match="folded, pprof, hprof, hprof-text, tree"):
        export_profile(PROFILE, "svg")
