import io
import json

import pytest

from hang_assets.errors import HangAssetsError
from hang_assets.orchestration.local import runner
from hang_assets.orchestration.local.materializing import Materializer
from hang_assets.pipeline.daily import leaf_groups
from hang_assets.pipeline.daily.audit import audit_day
from hang_assets.pipeline.daily.dashboard_artifacts import publish_daily_files
from hang_assets.pipeline.daily.hotspot_history import build_hotspot_history
from hang_assets.pipeline.ingestion import ingest
from hang_assets.queries.status import dataset_status
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import DAY, build_days, open_dataset, published_bytes, stage_day

HANGS = [hang("a", "work"), hang("b", "work"), hang("work", "a"), hang("b", "a"), hang("alone"), hang(ms=1)]


def group(content, n=0):
    return content["leafGroups"]["Gecko"][n]


def table(content, name):
    return content["threads"][0][name]


def point_at_another_node(content):
    """The other node has the same time and count, and the same frames in another order."""
    first, second = group(content)["members"]["stack"], group(content, 1)["members"]["stack"]
    first[1], second[0] = second[0], first[1]


def add_twin_node(content):
    stacks = table(content, "stackTable")
    stacks.update({name: [*values, values[-1]] for name, values in stacks.items() if name != "length"})
    stacks["length"] += 1


def lone_sample(content):
    members = {node for own in content["leafGroups"]["Gecko"] for node in own["members"]["stack"]}
    return next(n for n, node in enumerate(table(content, "sampleTable")["stack"]) if node not in members)


DAMAGE = {
    "a member at another valid node": ("round_trip", point_at_another_node),
    "a member twice": ("round_trip", lambda c: group(c)["members"].update(stack=group(c)["members"]["stack"][:1] * 2)),
    "a member out of range": ("round_trip", lambda c: group(c)["members"].update(stack=[99, -1])),
    "a lost group": ("round_trip", lambda c: c["leafGroups"]["Gecko"].pop()),
    "a wrong total": ("round_trip", lambda c: group(c).update(totalMs=400.001)),
    "time moved between members": ("round_trip", lambda c: group(c)["members"].update(ms=[201, 199])),
    "a renamed function": ("round_trip", lambda c: table(c, "stringArray").__setitem__(1, "other")),
    "an index out of range": ("table_integrity", lambda c: table(c, "stackTable")["func"].__setitem__(1, 99)),
    "a cycle": ("table_integrity", lambda c: table(c, "stackTable")["prefix"].__setitem__(1, 1)),
    "a duplicate row": ("table_integrity", add_twin_node),
    "text for an index": ("table_integrity", lambda c: table(c, "stackTable")["func"].__setitem__(1, "1")),
    "a fraction for an index": ("table_integrity", lambda c: table(c, "stackTable")["func"].__setitem__(1, 1.5)),
    "a list for an index": ("table_integrity", lambda c: table(c, "stackTable")["func"].__setitem__(1, [1])),
    "an index that would wrap": ("table_integrity", lambda c: table(c, "stackTable")["func"].__setitem__(1, 2**32 + 1)),
    "a group that is no group": ("round_trip", lambda c: group(c).pop("members")),
    "not a daily file": ("table_integrity", lambda c: c.pop("threads")),
    "a lost microsecond": (
        "conservation",
        lambda c: table(c, "dates")[0]["sampleHangMs"].__setitem__(lone_sample(c), 199.999),
    ),
    "an extra hang": ("conservation", lambda c: table(c, "dates")[0]["sampleHangCount"].__setitem__(lone_sample(c), 2)),
}


@pytest.fixture
def staged(tmp_path):
    write_pings(tmp_path / "pings/a.jsonl", [ping(*HANGS)])
    dataset = open_dataset(tmp_path)
    ingest(dataset)
    stage_day(dataset)
    return dataset


def damage_staged(dataset, damage):
    path = dataset.store.day("leaf_groups", DAY) / "hangs_main_20260401.json"
    content = json.loads(path.read_bytes())
    damage(content)
    path.write_text(json.dumps(content))


def test_an_undamaged_day_passes_before_and_after_it_is_published(staged):
    damage_staged(staged, lambda content: None)
    assert [check.passed for check in audit_day(staged, DAY)] == [True] * 3
    assert publish_daily_files(staged, DAY) == publish_daily_files(staged, DAY)
    assert [check.passed for check in audit_day(staged, DAY)] == [True] * 3


@pytest.mark.parametrize(("check", "damage"), DAMAGE.values(), ids=DAMAGE)
def test_damage_fails_its_check_and_nothing_is_published(staged, check, damage):
    damage_staged(staged, damage)
    assert check in {result.name for result in audit_day(staged, DAY) if not result.passed}
    for downstream in (publish_daily_files, build_hotspot_history):
        with pytest.raises(HangAssetsError, match="has not passed its blocking checks"):
            downstream(staged, DAY)
    assert published_bytes(staged.workspace.store.root) == {}


def test_a_day_that_was_never_checked_is_not_published(staged):
    with pytest.raises(HangAssetsError, match="has not passed"):
        publish_daily_files(staged, DAY)


def test_bytes_changed_after_the_checks_are_not_published(staged):
    audit_day(staged, DAY)
    damage_staged(staged, point_at_another_node)
    with pytest.raises(HangAssetsError, match="not the file that passed"):
        publish_daily_files(staged, DAY)
    assert published_bytes(staged.workspace.store.root) == {}


def test_in_dagster_a_failed_day_keeps_its_earlier_files(tmp_path, monkeypatch):
    write_pings(tmp_path / "pings/a.jsonl", [ping(*HANGS)])
    dataset = build_days(tmp_path)
    good = published_bytes(tmp_path / "out")
    write_pings(tmp_path / "pings/late.jsonl", [ping(hang("late"))])
    write = leaf_groups.write_with_uuid

    def write_wrongly(file, content):
        write(written := io.BytesIO(), content)
        point_at_another_node(content := json.loads(written.getvalue()))
        file.write(json.dumps(content).encode())

    monkeypatch.setattr(leaf_groups, "write_with_uuid", write_wrongly)

    (failure,) = runner.run(dataset.workspace, ["firefox"]).failures
    assert "round_trip failed" in failure
    assert [day.state for day in dataset_status(dataset)] == ["failed"]
    assert Materializer(dataset.workspace).day("firefox", DAY, only=["dashboard_artifacts"])
    assert published_bytes(tmp_path / "out").items() >= good.items()

    monkeypatch.undo()
    assert runner.run(dataset.workspace, ["firefox"]).built == [("firefox", DAY)]
    assert [(day.state, day.hangs) for day in dataset_status(dataset)] == [("published", 6)]
