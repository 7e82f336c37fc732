"""A new build's first pings must not look like a drop, to Mozilla's dashboards or in our own views."""

import datetime as dt
import json

import pytest

from hang_assets.pipeline.rollups.timeseries import publish_timeseries
from hang_assets.queries.top import top_hotspots
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import DAY, build_days, published_bytes

PINGS = (30, 40, 35, 20, 1, 1)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("current")
    dates = [DAY + dt.timedelta(days=day) for day, count in enumerate(PINGS) for _ in range(count)]
    write_pings(folder / "pings/a.jsonl", [ping(hang("Paint"), date=date) for date in dates])
    return build_days(folder)


@pytest.mark.parametrize(("today", "current"), [(4, "20260402"), (5, "20260401"), (7, "20260403"), (30, "20260404")])
def test_current_and_the_timeseries_end_on_a_settled_day_or_the_fullest(dataset, monkeypatch, today, current):
    monkeypatch.setenv("HANG_ASSETS_TODAY", str(DAY + dt.timedelta(days=today)))
    publish_timeseries(dataset)
    files = published_bytes(dataset.workspace.store.root)
    assert files["hangs_main_current.json"] == files[f"hangs_main_{current}.json"]
    assert json.loads(files["hangs_timeseries_main.json"])["dates"][-1] == current
    assert top_hotspots(dataset, None, None, 1)[0].date == DAY + dt.timedelta(days=3)
