"""A performance engineer's tasks, on what `hang-assets demo` builds. The site is served under a path prefix."""

import datetime as dt
import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from hang_assets.dashboard.server import serving
from hang_assets.demo import FIXED_FUNCTION, HOSTILE_FUNCTION, LEAKING_FUNCTION, REGRESSED_FUNCTION, Story
from hang_assets.history.rates.effects import change_text
from tests.support.pages import clipboard, downloaded_rows, listed, panel, plotted, settle, visit
from tests.support.stores import command

pytestmark = pytest.mark.browser

TODAY = "2026-06-01"
STORY = Story(last_day=dt.date(2026, 5, 31))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo") / "out"
    command("demo", "--out", folder, "--no-serve", HANG_ASSETS_TODAY=TODAY)
    return folder


@pytest.fixture(scope="module")
def site(out, tmp_path_factory):
    root = tmp_path_factory.mktemp("host")
    (root / "team").mkdir()
    (root / "team" / "hangs").symlink_to(out / "site")
    with serving(root, "127.0.0.1", 0) as address:
        yield f"{address}team/hangs/"


def fields_of(link):
    return {name: value for name, (value,) in parse_qs(urlsplit(link.get_attribute("href")).query).items()}


def test_from_the_overview_to_a_filed_regression(page, site):
    asked = []
    page.on("request", lambda request: asked.append(request.url.removeprefix(site)))
    visit(page, site)
    regressions = panel(page, "Open regressions")
    expect(listed(regressions).first).to_have_text(REGRESSED_FUNCTION)
    expect(regressions.get_by_role("img").first).to_have_accessible_name(
        f"Daily rate, changing on {STORY.regressed_on}"
    )
    assert [path for path in asked if path.startswith("dashboard/")] == [
        "dashboard/datasets.json",
        "dashboard/firefox/index.json",
    ]

    regressions.get_by_role("link", name=REGRESSED_FUNCTION).click()
    last_good = STORY.regressed_on - dt.timedelta(days=1)
    expect(panel(page, "Finding")).to_contain_text(f"Onset{STORY.regressed_on}last good {last_good}")
    settle(page)
    expect(panel(page, "History").locator(".mark text")).to_have_text([f"onset {STORY.regressed_on}"])
    assert 2 < plotted(page)[str(STORY.regressed_on)] / plotted(page)[str(last_good)] < 3.5

    expect(panel(page, "Bug")).to_contain_text("It would tag 100% of this")
    fields = fields_of(page.get_by_role("link", name="File a bug"))
    assert fields["short_desc"] == f"Hang regression in {REGRESSED_FUNCTION}"
    assert fields["status_whiteboard"] == f"[bhr:{REGRESSED_FUNCTION}]"
    assert f"First bad build date {STORY.regressed_on}; last good {last_good}." in fields["comment"]
    assert "nsNavHistory::ExecuteQuery" in fields["comment"]

    page.goto("about:blank")
    page.goto(fields["comment"].splitlines()[-1])
    expect(page.get_by_role("heading", level=1)).to_have_text(REGRESSED_FUNCTION)


def test_a_reload_and_back_keep_the_whole_view(page, site):
    visit(page, site, "hotspots")
    page.get_by_role("combobox", name="Platform").select_option("Linux")
    expect(page.locator("select.set")).to_have_count(1)
    page.get_by_role("searchbox").fill("executequery")
    expect(listed(page)).to_have_text([REGRESSED_FUNCTION])
    listed(page).click()
    panel(page, "History").get_by_role("button", name="Clients").click()
    page.get_by_role("button", name="Previous day").click()
    expect(panel(page, "On 2026-05-30")).to_be_visible()
    page.get_by_label("Show noise and inline frames").check()
    page.get_by_role("button", name="IdleRequest::IdleRun").click()
    panel(page, "Variants").get_by_role("checkbox").last.check()
    page.get_by_label("Tag, filed as").fill("places::Database")
    expect(panel(page, "Bug")).to_contain_text("it matches 2 functions")
    settle(page)

    def seen():
        return plotted(page), page.locator(".flame").all_inner_texts(), panel(page, "Variants").inner_text()

    before = seen()
    page.reload()
    settle(page)
    assert seen() == before
    expect(page.get_by_label("Tag, filed as")).to_have_value("places::Database")

    page.go_back()
    expect(panel(page, "On 2026-05-31")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("executequery")
    expect(page.get_by_role("combobox", name="Platform")).to_have_value("Linux")


def test_the_fix_is_verified(page, site, out):
    visit(page, site)
    expect(panel(page, "Known bugs").locator(".badge")).to_have_text("fixed")
    panel(page, "Recent fixes").get_by_role("link", name=FIXED_FUNCTION).click()
    expect(page.locator(".function-head")).to_contain_text(f"Not seen on {STORY.last_day}.")
    settle(page)
    assert {value for date, value in plotted(page).items() if date >= str(STORY.fixed_on)} == {0}
    panel(page, "Bug").get_by_role("button", name="Copy verdict").click()
    verdict = json.loads(command("verdict", "demo-1", "--json", "--out", out, HANG_ASSETS_TODAY=TODAY).stdout)
    assert (verdict["verdict"], verdict["text"]) == ("fixed", clipboard(page))

    visit(page, site)
    page.get_by_role("link", name="Its hotspots before the fix").click()
    expect(listed(page)).to_have_text([FIXED_FUNCTION])


def test_two_weeks_compare_as_the_command_does(page, site, out):
    visit(page, site, "compare")
    for label, date in {"Before, first": "04", "Before, last": "10"}.items():
        page.get_by_label(label).fill(f"2026-05-{date}")
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".footnote code")).to_contain_text("2026-05-04..2026-05-10 2026-05-25..2026-05-31")
    settle(page)
    assert set(listed(page).all_text_contents()[:2]) == {REGRESSED_FUNCTION, FIXED_FUNCTION}

    arguments = page.locator(".footnote code").inner_text().split()[1:]
    expected = json.loads(command(*arguments, "--json", "--limit", 1000, "--out", out).stdout)
    rows = {row.pop("id"): list(row.values()) for row in downloaded_rows(page)}
    assert len(rows) == len(expected["hotspots"])
    for row in expected["hotspots"]:
        parts = [row[name] for name in ("before", "after", "change", "more_hangs", "longer_hangs")]
        assert list(map(float, rows[row["id"]][1:])) == pytest.approx(parts, rel=1e-4, abs=1e-2)
    expect(panel(page, "Whole thread")).to_contain_text(f"Before{expected['total']['before'] / 1000:#.3g} s")


def test_two_releases_compare_as_the_command_does_on_a_static_host(page, site, out):
    visit(page, site, "compare?dataset=notes")
    page.get_by_role("button", name="Last two releases").click()
    expect(page.locator(".footnote code")).to_contain_text("diff release=")
    arguments = page.locator(".footnote code").inner_text().split()[1:]
    expected = json.loads(command(*arguments, "--json", "--out", out, HANG_ASSETS_TODAY=TODAY).stdout)
    expect(panel(page, "Whole thread")).to_contain_text(
        change_text(expected["total"]["after"] / expected["total"]["before"])
    )
    assert listed(panel(page, "Changes")).all_text_contents() == [own["function"] for own in expected["changes"]] != []


def test_a_name_with_markup_and_a_formula_stays_text(page, site):
    visit(page, site, "hotspots")
    page.get_by_role("searchbox").fill("<img src")
    expect(listed(page)).to_have_text([HOSTILE_FUNCTION])
    assert [row["function"] for row in downloaded_rows(page)] == [f"'{HOSTILE_FUNCTION}"]

    listed(page).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(HOSTILE_FUNCTION)
    settle(page)
    expect(page.locator(".flame button").first).to_have_text(HOSTILE_FUNCTION)
    expect(page.locator("main img")).to_have_count(0)
    assert fields_of(page.get_by_role("link", name="File a bug"))["short_desc"] == f"Hang in {HOSTILE_FUNCTION}"


def test_the_keyboard_alone(page, site):
    visit(page, site)
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("MarkRoots")
    expect(listed(page)).to_have_text(["nsCycleCollector::MarkRoots"])

    def tab_to(target):
        for _ in range(40):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail("Tab never reached it")

    tab_to(page.locator("tbody a"))
    page.keyboard.press("Enter")
    expect(panel(page, "On 2026-05-31")).to_be_visible()
    page.keyboard.press("[")
    expect(panel(page, "On 2026-05-30")).to_be_visible()
    settle(page)
    tab_to(page.locator(".flame button").first)
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_contain_text("nsCycleCollector::Collect")
    assert "zoom=" in page.url


def test_a_dataset_in_bytes(page, site):
    visit(page, site)
    page.get_by_label("Dataset").select_option("shop-heap")
    expect(panel(page, "Heaviest hotspots").locator("th")).to_have_text(
        ["Function", "Rate", "Bytes", "Share", "Samples", "Profiles"]
    )
    panel(page, "Open regressions").get_by_role("link", name=LEAKING_FUNCTION).click()
    expect(panel(page, "History")).to_contain_text("bytes per profile")
    expect(page.locator(".function-head")).to_contain_text(re.compile(r"accounts for [\d.]+ MiB"))
    settle(page)
    expect(page.locator("a[href*='mozilla'], a[href*='searchfox']")).to_have_count(0)
    assert not re.search(r"\b(hangs?|ms|time|pings?|clients?)\b", page.locator("main").inner_text(), re.IGNORECASE)


def test_the_theme_follows_the_system_until_one_is_chosen(page, site):
    page.emulate_media(color_scheme="dark")
    visit(page, site, "guide")
    expect(page.locator("html")).to_have_css("background-color", "rgb(17, 20, 24)")
    page.get_by_label("Theme").select_option("light")
    page.reload()
    expect(page.locator("html")).to_have_css("background-color", "rgb(245, 246, 248)")
