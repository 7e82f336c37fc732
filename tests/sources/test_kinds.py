import pytest

from hang_assets.sources.kinds import traits_of


@pytest.mark.parametrize("measure", ["live", "peak", "objects", "goroutines", "inuse_handles"])
def test_what_was_there_at_one_moment_is_a_level(measure):
    assert traits_of("profiles", measure).is_level


@pytest.mark.parametrize("measure", ["time", "allocated", "allocations", "hangs of 128 ms", "cache-misses"])
def test_what_adds_up_over_time_is_no_level(measure):
    assert not traits_of("profiles", measure).is_level
