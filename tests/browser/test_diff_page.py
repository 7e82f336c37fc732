"""The file that `diff --html` writes, opened from the disk."""

import random

import pytest
from playwright.sync_api import expect

from tests.support.pages import listed, panel
from tests.support.shop import CALLER, shop_days, shop_site
from tests.support.stores import command

pytestmark = pytest.mark.browser

HOSTILE = "</script> <img src=x> <!-- -->"


def open_file(page, file):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.context.unroute_all()
    page.goto(file.as_uri())
    expect(panel(page, "Hotspots that changed most")).to_be_visible()
    assert [url for url in asked if not url.startswith("data:")] == [file.as_uri()]
    return panel(page, "Flame graph of the difference")


def test_two_folders_that_fail_the_gate_still_get_their_page(page, tmp_path):
    rng = random.Random(1)
    for side, slow in (("base", 1), ("head", 3)):
        (tmp_path / side).mkdir()
        for run in range(8):
            weights = {f"main;work{n}": 400 for n in range(20)} | {f"main;{HOSTILE}": 400 * slow}
            lines = (f"{stack} {round(weight * rng.uniform(0.95, 1.05))}\n" for stack, weight in weights.items())
            (tmp_path / side / f"{run}.folded").write_text("".join(lines))
    command("diff", "base", "head", "--html", "reports/diff.html", "--fail-over", 5, cwd=tmp_path, status=3)

    graph = open_file(page, tmp_path / "reports/diff.html")
    expect(listed(panel(page, "Changes"))).to_have_text([HOSTILE])
    graph.get_by_role("button", name=HOSTILE).click()
    expect(graph.get_by_role("button")).to_have_count(3)
    assert graph.get_by_role("button").last.inner_text().startswith("▲ +")
    page.get_by_role("button", name="Size").click()
    expect(listed(panel(page, "Hotspots that changed most")).last).to_have_text(HOSTILE)
    expect(page.locator("img")).to_have_count(0)

    assert "input" in command("diff", "base", "head", "--html", "head/0.folded", cwd=tmp_path, status=2).stderr


def test_two_releases_of_a_store(page, tmp_path):
    out = shop_site(tmp_path, shop_days(random.Random(1), days=15)).workspace.store.root
    command("diff", "release=1.1", "release=1.2", "--html", tmp_path / "diff.html", "--out", out)
    graph = open_file(page, tmp_path / "diff.html")
    expect(listed(panel(page, "Changes"))).to_have_text([CALLER])
    before, after = panel(page, "In all").locator("dt + dd").all_inner_texts()[:2]
    assert f"{before} → {after}" in graph.get_by_role("button").first.get_attribute("title")
