"""The store's Dagster instance keeps all runs in the same few files."""

import queue

import dagster as dg

from hang_assets.orchestration.local.instance import open_instance
from hang_assets.warehouse.migrations.format_2_dagster import merge_event_logs
from hang_assets.warehouse.paths import Store

CONFIG = """
telemetry:
  enabled: false
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager"""
KEY = dg.AssetKey("counted")


@dg.asset(check_specs=[dg.AssetCheckSpec("positive", asset=KEY)])
def counted():
    return dg.MaterializeResult(check_results=[dg.AssetCheckResult(passed=True)])


def run_in(instance):
    quiet = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
    return dg.materialize([counted], instance=instance, run_config=quiet).run_id


def files(store):
    return sorted(path.name for path in store.dagster_home.rglob("*") if path.is_file())


def test_a_run_adds_no_file_and_is_seen_by_whoever_watches_it(tmp_path):
    store, seen = Store(tmp_path / "a folder with ? and \N{SNOWMAN}"), queue.Queue()
    with open_instance(store) as instance:
        run = run_in(instance)
        instance.watch_event_logs(run, None, lambda event, cursor: seen.put(event))
        events = instance.all_logs(run)
        assert [seen.get(timeout=300) for _ in events] == events
    assert files(store) == ["dagster.yaml", "index.db", "runs.db", "schedules.db"]
    assert [path.name for path in tmp_path.iterdir()] == [store.root.name]


def test_dagsters_own_layout_is_taken_over_with_its_history_and_settings(tmp_path):
    store = Store(tmp_path)
    store.dagster_home.mkdir()
    (store.dagster_home / "dagster.yaml").write_text(CONFIG)
    with dg.DagsterInstance.from_config(str(store.dagster_home)) as instance:
        earlier = run_in(instance)
        events = instance.all_logs(earlier)
    merge_event_logs(store)
    merge_event_logs(store)
    with open_instance(store) as instance:
        assert sorted(instance.all_logs(earlier), key=repr) == sorted(events, key=repr)
        later = run_in(instance)
        checks = instance.event_log_storage.get_asset_check_execution_history(dg.AssetCheckKey(KEY, "positive"), 9)
        assert [check.run_id for check in checks] == [later, earlier]
        assert not instance.telemetry_enabled
        instance.upgrade()
    assert files(store) == ["dagster.yaml", "index.db", "runs.db", "schedules.db"]
