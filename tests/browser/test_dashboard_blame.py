"""The demo application's regression on the page: its commit, its owners, and the lines that triage it."""

import datetime as dt

import pytest
from playwright.sync_api import expect

from hang_assets.demo import FROZEN_FUNCTION, Story, write_notes
from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.pipeline.rollups.findings import build_findings
from hang_assets.warehouse.history import read_findings
from hang_assets.warehouse.workspace import open_workspace
from tests.support.pages import clipboard, panel, visit
from tests.support.repositories import Clone
from tests.support.stores import build_days

pytestmark = pytest.mark.browser


def test_a_regression_shows_its_commit_and_team_and_can_be_triaged(tmp_path, page, serve):
    write_notes(Story(last_day=dt.date(2026, 5, 31)), tmp_path)
    clone = Clone(tmp_path / "repository")
    clone.git.remotes.create("origin", "git@github.com:acme/notes.git")
    clone.git.set_head(
        clone.git[clone.commit({".github/CODEOWNERS": "* @notes/storage @private private@example.org"})].id
    )
    dataset = build_days(tmp_path, "notes", pings=[str(tmp_path / "reports")], repository=str(clone.folder))
    (finding,) = build_findings(dataset)
    publish_site(dataset)
    assert {"@private", "private@example.org"} <= set(finding.owners)
    assert b"private" not in dataset.store.index_file.read_bytes()

    visit(page, serve(dataset))
    panel(page, "Open regressions").get_by_role("link", name=FROZEN_FUNCTION).click()
    shown = panel(page, "Finding")
    expect(shown).to_contain_text("Mark a new note that nearly repeats an older one")
    expect(shown).to_contain_text("Owners@notes/storage")
    expect(
        shown.locator(f"a[href='https://github.com/acme/notes/commit/{finding.suspects[0].commit}']")
    ).to_be_visible()

    shown.get_by_text("Take it off the open list").click()
    shown.get_by_role("button", name="Accept").click()
    (tmp_path / "pasted.toml").write_text(clipboard(page))
    (triaged,) = read_findings(open_workspace(tmp_path / "out", tmp_path / "pasted.toml").dataset())
    assert (triaged.triage.state, triaged.is_open_regression) == ("accepted", False)
