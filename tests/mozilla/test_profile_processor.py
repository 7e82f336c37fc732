import json

import pytest

from hang_assets import ProfileProcessor, leaf_grouping
from tests.support.stacks import frames
from tests.support.stores import frames_at, totals_by_stack


def row(stack, ms=100.0, count=1.0, depths=None, thread="Gecko", date="20260401", annotations=()):
    calls = [(*frame, (depths or {}).get(frame[0], 0)) for frame in frames(stack)]
    return calls, "Task", thread, date, annotations, "Windows", ms, count


def process(*rows, config=None, **options):
    processor = ProfileProcessor(config or {}, **options)
    processor.ingest(rows, {"20260401": 1.0})
    return processor.process_into_profile()


def test_rows_are_summed_across_calls_and_inlining():
    processor = ProfileProcessor({"uuid": "mine", "print_debug_info": True, "post_sample_size": 1.0})
    processor.ingest([row("a@xul.pdb > b@xul.pdb", count=2, depths={"b": 2}), row("idle", ms=0)], {"20260401": 1.5})
    processor.ingest(iter([row("a@xul > b@xul", ms=0.5), row("")]), {"20260401": 2})
    profile = processor.process_into_profile()
    assert totals_by_stack(profile) == {"a@xul > b@xul": (100.5, 3), "": (100, 1)}
    assert (profile["uuid"], profile["usageHoursByDate"]) == ("mine", {"20260401": 3.5})
    table = profile["threads"][0]["stackTable"]
    assert (table["prefix"], table["inlineDepth"], table["inlineRatio"]) == ([None, 0, 1], [0, 0, 2], [0, 0, 0.67])
    assert json.loads(json.dumps(profile)) == profile == processor.process_into_profile()


def test_threads_dates_runnables_and_annotations_are_kept():
    notes = [("B", "2"), ("A", "1")]
    main, child = process(row("a", annotations=notes), row("b", date="20260402"), row("c", thread="Gecko_Child"))[
        "threads"
    ]
    assert (main["processType"], child["processType"]) == ("default", "tab")
    assert [(day["date"], day["sampleHangMs"]) for day in main["dates"]] == [
        ("20260401", [100, 0]),
        ("20260402", [0, 100]),
    ]
    assert main["sampleTable"]["annotations"] == [1, None]
    assert [main["stringArray"][n] for n in main["annotationsTable"]["name"] + main["sampleTable"]["runnable"][:1]] == [
        "A",
        "B",
        "Task",
    ]


def test_a_light_node_becomes_other_and_ends_its_stack():
    rows = [row("a > b > c", ms=700), row("a > x@xul > y", ms=200), row("a > z@xul", ms=100), row("q", ms=10)]
    profile = process(*rows, config={"stack_acceptance_threshold": 0.2})
    assert totals_by_stack(profile) == {"a > b > c": (700, 1), "a > (other)@xul": (300, 2), "(other)": (10, 1)}


def test_the_rules_name_the_libs():
    assert list(totals_by_stack(process(row("a@XUL")))) == ["a@XUL"]
    assert list(totals_by_stack(process(row("a@XUL"), rules="firefox"))) == ["a@xul"]


def test_nothing_ingested_gives_no_threads():
    assert ProfileProcessor({}).process_into_profile()["threads"] == []


@pytest.mark.parametrize("config", [{"post_sample_size": 0.5}, {"use_minimal_sample_table": True}, {"colour": 1}])
def test_other_config_is_refused_by_name(config):
    with pytest.raises(ValueError, match=next(iter(config))):
        ProfileProcessor(config)


def test_its_profile_can_be_grouped():
    profile = process(row("a > w@xul"), row("b > w@xul", ms=300), row("b > w@xul", annotations=[("A", "1")]))
    (group,) = leaf_grouping.compute_leaf_groups(profile)["Gecko"]
    assert (group["totalMs"], group["members"]["count"]) == (500, [2, 1])
    assert frames_at(profile["threads"][0], group["members"]["stack"][0]) == [("w", "xul"), ("b", "")]
