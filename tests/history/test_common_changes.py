"""A notice that all functions changed alike must not come of a small platform's luck."""

import pytest

from hang_assets.history.denominators import DayBasis, Recorded
from hang_assets.history.rates.window import DayExposure, HistoryDay
from hang_assets.history.reporting.common_changes import common_notices
from hang_assets.sources.kinds import traits_of
from tests.support.stories import date_of


def days_at(levels, pings):
    """Each level is what the bulk of the functions had for each ping."""
    days = []
    for day, level in enumerate(levels):
        recorded = {"Darwin": Recorded(pings, clients=pings * 3 // 4)}
        basis = DayBasis(date_of(day), "pings", traits_of("pings"), "", pings, None, recorded=recorded)
        exposure = DayExposure({"Darwin": pings * level})
        days.append(HistoryDay(basis, "ms", False, {"Darwin": 6 * pings * level}, pings, exposure=exposure))
    return days


@pytest.mark.parametrize(("pings", "later", "onsets"), [(130, 0.78, []), (130, 0.6, [2]), (5000, 0.78, [2])])
def test_a_shift_must_pass_what_so_many_pings_do_by_chance(pings, later, onsets):
    notices = common_notices(days_at([1, 0.95, *[later] * 8], pings), min_change=0.2)
    assert [notice.onset for notice in notices] == [date_of(day) for day in onsets]
