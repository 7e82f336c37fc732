"""The site overwrites nothing of the user's, and links only to where the user said."""

import pytest

from hang_assets.errors import UsageError
from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.warehouse.workspace import open_workspace
from tests.support.pings import hang, ping, write_pings
from tests.support.sites import index_of, publish
from tests.support.stores import build_days, command, open_dataset


def everything_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_a_run_in_a_project_with_its_own_site_writes_nothing(tmp_path):
    write_pings(tmp_path / "pings.jsonl", [ping(hang("Save"))])
    (tmp_path / "site").mkdir()
    (tmp_path / "site/index.html").write_text("<h1>Our shop</h1>")
    before = everything_in(tmp_path)
    refusal = command("run", "--pings", "pings.jsonl", "--out", ".", cwd=tmp_path, status=2).stderr
    assert "was not published by Hang Assets" in " ".join(refusal.split())
    assert everything_in(tmp_path) == before


@pytest.mark.parametrize("theirs", ["site", "site/index.html", "site/app/main.js", "site/data/hangs_main_current.json"])
def test_any_file_of_theirs_is_left_alone(tmp_path, theirs):
    (tmp_path / "out" / theirs).parent.mkdir(parents=True)
    (tmp_path / "out" / theirs).touch()
    with pytest.raises(UsageError, match="Choose another --out"):
        open_dataset(tmp_path)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["site"]


def test_our_page_is_restored_if_cut_short_and_kept_if_replaced(tmp_path):
    dataset = publish(tmp_path, [ping(hang("Save"))])
    page = dataset.workspace.store.page_file
    ours = page.read_bytes()
    for size in (0, 10, 90, len(ours) // 2):
        page.write_bytes(ours[:size])
        publish_site(dataset)
        assert page.read_bytes() == ours
    page.write_text("Our shop")
    with pytest.raises(UsageError, match="would be overwritten"):
        publish_site(dataset)
    assert page.read_text() == "Our shop"


def test_only_firefoxs_hangs_link_to_mozilla(tmp_path):
    assert "bugzilla.mozilla.org" in index_of(publish(tmp_path, [ping(hang("Save"))]))["links"]["new_bug"]
    (tmp_path / "2026-04-01").mkdir()
    (tmp_path / "2026-04-01/shop.folded").write_text("main;checkout 5\n")
    others = [
        build_days(tmp_path, "shop", profiles=[str(tmp_path / "2026-04-01")]),
        build_days(tmp_path, "server", rules="node"),
    ]
    for dataset in others:
        publish_site(dataset)
        assert not any(index_of(dataset)["links"].values())


def test_a_datasets_links_hold_over_those_of_all(tmp_path):
    config = tmp_path / "hang-assets.toml"
    config.write_text(
        """pings = "pings"
        [links]
        bug = "https://all.example/{id}"
        source = "https://all.example/{function}"
        [datasets.shop]
        profiles = "profiles"
        links = {bug = "https://shop.example/{id}", source = ""}
        [datasets.api]
        profiles = "profiles"
        """
    )
    links = {dataset.name: dataset.links for dataset in open_workspace(config=config).datasets()}
    assert (links["shop"].bug, links["shop"].source, links["shop"].new_bug) == ("https://shop.example/{id}", "", None)
    assert links["api"].bug == links["firefox"].bug == "https://all.example/{id}"
    assert "bugzilla.mozilla.org" in links["firefox"].new_bug
