"""Seeded properties of the series, and notices on days made by hand."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hang_assets.history.denominators import DayBasis
from hang_assets.history.rates.effects import effect_of
from hang_assets.history.rates.series import Series
from hang_assets.history.rates.steps import Threshold, find_steps
from hang_assets.history.rates.window import DayExposure, HistoryDay, Window
from hang_assets.history.reporting.notices import basis_notices, volume_notices
from hang_assets.queries.diffing.change_split import split_change
from hang_assets.sources.kinds import traits_of
from tests.support.stories import date_of

THRESHOLD = Threshold(25, 0.2)


def series_of(amounts, exposure=1.0):
    amounts = np.atleast_2d(np.asarray(amounts, np.float64))
    return Series(amounts, np.broadcast_to(np.float64(exposure), amounts.shape), np.ones(len(amounts)))


@pytest.mark.parametrize("variation", [0, 0.1, 0.3])
def test_noise_makes_next_to_no_steps_even_when_senders_do_not_explain_it(variation):
    rng = np.random.default_rng(1)
    means = np.geomspace(1, 10_000, 5000)[:, None] * rng.lognormal(0, variation, (5000, 30))
    assert len(list(find_steps(series_of(rng.poisson(means)), "count", THRESHOLD))) <= 1


@given(st.integers(5, 25), st.floats(3, 1000), st.integers(0, 1000))
def test_a_large_step_is_found_on_its_day_and_a_spike_is_not(onset, ratio, seed):
    rng, days = np.random.default_rng(seed), np.arange(30)
    exposure = rng.uniform(0.5, 2, 30)
    shapes = np.stack([days >= onset, days == onset, days == 28, days == 29])
    amounts = rng.poisson(100 * exposure * np.where(shapes, ratio, 1))
    assert [step[:2] for step in find_steps(series_of(amounts, exposure), "count", THRESHOLD)] == [(0, onset)]


@pytest.mark.parametrize("mean", [1, 20, 2000])
def test_intervals_hold_the_truth(mean):
    rng = np.random.default_rng(2)
    rows = rng.poisson(mean * np.where(np.arange(20) < 14, 1, 0.5), (300, 20))
    window = Window([replace(day, exposure=DayExposure({"": 1})) for day in days_of([1] * 20)])
    effects = [effect_of(*series_of(row).sides(14), window) for row in rows]
    assert sum(not effect.low <= 0.5 <= effect.high for effect in effects) <= 6


@given(st.lists(st.tuples(*[st.integers(0, 10**6)] * 4), min_size=1))
def test_the_parts_of_a_change_sum_to_it(rows):
    counts, means = np.array(rows, np.float64).T.reshape(2, 2, -1)
    more, longer = split_change(counts * means, counts)
    assert more + longer == pytest.approx(counts[1] * means[1] - counts[0] * means[0], abs=0.01)
    assert not more[counts[0] == counts[1]].any()


def days_of(volumes, provisional=0, kind="pings"):
    bases = [DayBasis(date_of(day), kind, traits_of(kind), "rules", volume, None) for day, volume in enumerate(volumes)]
    return [HistoryDay(b, "ms", day >= len(bases) - provisional, {}, b.pings) for day, b in enumerate(bases)]


def weeks(count, weekend=600):
    return [weekend if date_of(day).weekday() >= 5 else 1000 for day in range(7 * count)]


@pytest.mark.parametrize("first", range(7, 21))
def test_a_doubled_sample_is_one_notice_on_whichever_weekday(first):
    volumes = [volume * (2 if day >= first else 1) for day, volume in enumerate(weeks(7))]
    assert [notice.onset for notice in volume_notices(days_of(volumes), 1.6)] == [date_of(first)]


def test_weekends_young_days_and_small_numbers_are_no_notice():
    assert not volume_notices(days_of([*weeks(3), 700, 400, 50], provisional=3), 1.6)
    assert not volume_notices(days_of([3, 9, 2, 12, 5, 20, 8]), 1.6)


def test_an_outage_is_one_notice_that_ends():
    (notice,) = volume_notices(days_of([*weeks(1), 300, *weeks(3)[1:]]), 1.6)
    assert (notice.onset, notice.recovered) == (date_of(7), date_of(8))


def test_another_source_is_a_notice():
    days = days_of([1] * 3, kind="daily_files") + days_of([1000] * 5)[3:]
    assert [notice.onset for notice in basis_notices(days)] == [date_of(3)]
