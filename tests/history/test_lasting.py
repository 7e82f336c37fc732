"""What must outlast older history, other rules and damaged files."""

import pytest

from hang_assets.pipeline.daily.audit import audit_day
from hang_assets.pipeline.daily.dashboard_artifacts import publish_daily_files
from hang_assets.pipeline.daily.hotspot_history import build_hotspot_history
from hang_assets.pipeline.rollups.findings import build_findings
from hang_assets.warehouse.run_log import record_checks
from tests.support.profile_stories import STEADY, built, outline, write_days
from tests.support.stores import open_dataset, stage_day
from tests.support.stories import date_of


def test_an_id_stays_when_older_history_has_a_finding_of_its_own_and_files_are_damaged(tmp_path):
    def samples_on(day):
        return STEADY | {"main;twice": 600 if 5 <= day < 8 or day >= 16 else 200}

    write_days(tmp_path, samples_on, range(10, 18))
    _, (first,) = built(tmp_path)
    write_days(tmp_path, samples_on, range(10))
    dataset, findings = built(tmp_path)
    assert outline(findings) == [("regression", "twice", 5), ("regression", "twice", 16)]
    assert findings[0].id == first.id != findings[1].id

    store = dataset.store
    for path in (store.replay_file, store.exposures_file, store.finding_ids_file, store.bugs_file, store.findings_file):
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        assert build_findings(dataset) == findings


@pytest.fixture(scope="module")
def under_new_rules(tmp_path_factory):
    """From day 8 on the rules are others, and the days before stay as they were built."""

    def samples_on(day):
        stacks = {
            "main;stays": 600,
            "main;fixed": 600 if day < 11 else 200,
            "main;renamed" + ("2" if day >= 8 else ""): 600,
        }
        return STEADY | {stack: mean if day >= 5 else 200 for stack, mean in stacks.items()}

    folder = tmp_path_factory.mktemp("rules")
    write_days(folder, samples_on, range(14))
    built(folder)
    dataset = open_dataset(folder, "server", profiles=[str(folder / "profiles")], rules="firefox")
    for date in map(date_of, range(8, 14)):
        stage_day(dataset, date)
        record_checks(dataset.store, date, audit_day(dataset, date))
        publish_daily_files(dataset, date)
        build_hotspot_history(dataset, date)
    return {f.function: (f.recovered, f.lapsed) for f in build_findings(dataset) if f.kind == "regression"}


def test_an_open_regression_is_followed_across_a_change_of_rules(under_new_rules):
    assert under_new_rules == {"stays": (None, False), "fixed": (date_of(11), False), "renamed": (date_of(8), True)}
