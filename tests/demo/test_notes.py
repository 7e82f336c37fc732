import ast
import datetime as dt
import json

import pytest

from hang_assets.demo import FROZEN_FUNCTION, Story, write_notes
from hang_assets.demo.notes.history import check_out_each_commit
from hang_assets.demo.notes.recording import RECORDING, record
from hang_assets.pipeline.rollups.findings import build_findings
from tests.support.stores import build_days

RECORDED = json.loads(RECORDING.read_text())


def test_the_recordings_frames_are_in_each_releases_source(tmp_path):
    releases = []
    for commit in check_out_each_commit(tmp_path):
        releases += filter(None, [commit.release])
        for frame in (frame for hang in RECORDED.get(commit.release, ()) for frame in hang["frames"]):
            tree, name = ast.parse((tmp_path / frame["file"]).read_text()), frame["function"].split(".")[-1]
            (function,) = [
                node for node in ast.walk(tree) if hasattr(node, "body") and getattr(node, "name", 0) == name
            ]
            assert function.lineno < frame["line"] <= function.end_lineno
    assert releases == list(RECORDED)


@pytest.mark.flaky(reruns=2)  # It samples a real program.
def test_the_monitor_finds_the_last_releases_freeze(tmp_path):
    list(check_out_each_commit(tmp_path))
    session = tmp_path / "notes" / "__main__.py"
    session.write_text(session.read_text().replace("range(3)", "range(1)").replace("2500", "1000"))
    hangs = record(tmp_path, "--threshold-ms", "20")
    assert FROZEN_FUNCTION in {frame["function"] for hang in hangs for frame in hang["frames"]}


def test_the_freeze_is_the_only_regression_and_names_its_commit_and_owner(tmp_path):
    story = Story(last_day=dt.date(2026, 5, 31))
    write_notes(story, tmp_path)
    dataset = build_days(tmp_path, "notes", pings=[str(tmp_path / "reports")], repository=str(tmp_path / "repository"))
    (finding,) = build_findings(dataset)
    assert finding.function.startswith(FROZEN_FUNCTION) and finding.onset == story.regressed_on
    assert finding.suspects[0].summary == "Mark a new note that nearly repeats an older one"
    assert list(finding.owners) == ["@notes/storage"]
