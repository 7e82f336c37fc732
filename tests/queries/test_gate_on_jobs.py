"""`diff` on profiles of a small job that runs to its end, so that they get longer when one of its functions does."""

import pytest

from tests.sources.profilers.pprof_files import pprof
from tests.support.commands import answer

SAMPLE_NS = 10**7


def record(folder, runs):
    """Each run has the samples of `discount`, and then those of each other function."""
    folder.mkdir()
    for number, counts in enumerate(runs):
        names = ["discount", *(f"sort{other}" for other in range(len(counts) - 1))]
        samples = [(f"main;{name}", [count, count * SAMPLE_NS]) for name, count in zip(names, counts, strict=True)]
        content = pprof("samples/count cpu/nanoseconds", samples, duration_nanos=sum(counts) * SAMPLE_NS)
        (folder / f"{number}.pb").write_bytes(content)
    return folder


def changes(before, after):
    return [(change["kind"], change["function"]) for change in answer("diff", before, after)["changes"]]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param([(17, 23), (12, 24), (25, 33)], [(66, 30), (55, 15), (57, 17)], id="a JVM on a busy machine"),
        pytest.param(
            [(140, 21, 18, 20), (152, 19, 24, 22), (131, 17, 20, 19)],
            [(690, 22, 17, 21), (745, 20, 23, 18), (702, 18, 19, 23)],
            id="most of the job",
        ),
    ],
)
def test_a_function_that_takes_five_times_as_long_is_named(tmp_path, before, after):
    fast, slow = record(tmp_path / "fast", before), record(tmp_path / "slow", after)
    assert changes(fast, slow) == [("regression", "discount")]
    assert changes(slow, fast) == [("improvement", "discount")]


def test_a_longer_run_of_the_same_code_is_no_change(tmp_path):
    short = [(140, 41, 38, 30), (152, 39, 44, 32), (131, 37, 40, 29)]
    long = [(690, 205, 190, 31), (745, 198, 214, 28), (702, 191, 203, 33)]  # The last function only starts it up.
    assert changes(record(tmp_path / "short", short), record(tmp_path / "long", long)) == []


def test_a_stray_sample_in_each_recording_is_no_change(tmp_path):
    before, after = [(30, 31, 0), (29, 31, 0)], [(30, 30, 1), (29, 31, 1)]
    assert changes(record(tmp_path / "before", before), record(tmp_path / "after", after)) == []
