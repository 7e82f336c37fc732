"""A small application's month: a caller that does more in one release, seen from each view."""

import datetime as dt
import tomllib
from functools import partial
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from hang_assets.dashboard.server import serving
from hang_assets.queries.diff import diff
from hang_assets.queries.diffing.sides import parse_side
from hang_assets.queries.site_answers import answer_question
from hang_assets.queries.verdict import verdict
from tests.support.pages import clipboard, downloaded_rows, link_to, listed, panel, plotted, point_at, settle, visit
from tests.support.shop import CALLER, FIRST_DAY, HELPER, ONSET

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def dataset(shop):
    return shop


@pytest.fixture(scope="module")
def site(dataset):
    with serving(dataset.workspace.store.site, "127.0.0.1", 0, partial(answer_question, dataset.workspace)) as address:
        yield address


def test_a_finding_about_a_caller_opens_the_caller(page, site):
    page.clock.set_fixed_time("2027-03-01T12:00:00Z")
    visit(page, site)
    panel(page, "Open regressions").get_by_role("link", name=CALLER).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(CALLER)
    settle(page)
    assert plotted(page)[str(ONSET)] > 2 * plotted(page)[str(FIRST_DAY)]
    assert set(plotted(page, 1).values()) == {0}
    expect(panel(page, "History").locator(".mark text")).to_contain_text([f"onset {ONSET}", "1.3", "1.2", "1.1"])
    expect(panel(page, "Callers").get_by_role("button").nth(1)).to_have_text("serve app.py")
    expect(panel(page, "Callees").get_by_role("button", name=HELPER).first).to_be_visible()
    expect(page.get_by_role("link", name="app.py:1").first).to_have_attribute("href", "https://code.example/app.py#L1")

    page.get_by_role("button", name="Hangs", exact=True).click()
    page.get_by_role("link", name="File a bug").focus()
    draft = parse_qs(urlsplit(page.get_by_role("link", name="File a bug").get_attribute("href")).query)
    assert draft["title"] == [f"Hang regression in {CALLER}"] and draft["tag"][0].startswith("[bhr:validate")
    assert draft["body"][0].endswith(page.url) and "measure=count" in page.url
    page.get_by_role("button", name="Copy report").click()
    assert f"{draft['title'][0]}\n{draft['tag'][0]}\n" in clipboard(page)

    page.get_by_text("Take it off the open list").click()
    page.get_by_role("button", name="Mute for two weeks").click()
    (triage,) = tomllib.loads(clipboard(page))["triage"]
    assert (set(triage), triage["muted_until"]) == ({"finding", "rate", "muted_until"}, dt.date(2027, 3, 15))


def test_a_helpers_bug_draft_has_none_of_its_callers_figures(page, site):
    visit(page, site, link_to(HELPER))
    page.get_by_role("button", name="Copy report").click()
    assert f"Hang in {HELPER}" in clipboard(page) and CALLER not in clipboard(page).split("Heaviest stack")[0]


def test_any_function_gets_the_commands_verdict(page, site, dataset):
    visit(page, site, link_to(CALLER, "function"))
    page.mouse.click(*point_at(page, str(ONSET)))
    expect(panel(page, "Verdict").locator(".verdict")).to_contain_text(f"Worse: {CALLER}, in builds since {ONSET}")
    assert panel(page, "Verdict").locator(".verdict").text_content() == verdict(dataset, CALLER, ONSET, "main").text

    visit(page, site, link_to("render app.py", "function"))
    page.get_by_label("Verdict since").select_option("1.2")
    expect(panel(page, "Verdict").locator(".badge")).to_have_text("unchanged")


def test_a_static_host_has_a_findings_verdict_and_the_command_for_any_other(page, dataset, serve):
    visit(page, serve(dataset, static=True), link_to(CALLER, "function"))
    expect(page.get_by_label("Verdict since")).to_have_value("1.2")
    assert panel(page, "Verdict").locator(".verdict").text_content() == verdict(dataset, CALLER, "1.2", "main").text
    page.get_by_label("Verdict since").select_option("1.1")
    expect(panel(page, "Verdict")).to_contain_text("needs hang-assets serve")
    expect(panel(page, "Verdict").locator(".command")).to_contain_text(f"hang-assets verdict '{CALLER}' --since 1.1")


def test_a_static_host_has_the_changes_of_every_preset_and_release(page, dataset, serve):
    visit(page, site := serve(dataset, static=True), "compare")
    expected = diff(dataset, parse_side("2026-04-05..2026-04-11"), parse_side("2026-04-12..2026-04-18"), "main")
    assert listed(panel(page, "Changes")).all_text_contents() == [own.function for own in expected.changes] != []
    for preset, sides in {"days": "2026-04-17 2026-04-18", "releases": "release=1.2 release=1.3"}.items():
        page.get_by_role("button", name=f"Last two {preset}").click()
        expect(page.locator(".footnote code")).to_contain_text(sides)
        expect(panel(page, "Changes")).to_contain_text("No function changed")
    visit(page, site, "compare?a=release=1.1&b=release=1.2")
    expect(listed(panel(page, "Changes"))).to_have_text([CALLER])


def test_a_static_host_shows_no_figure_that_only_the_command_can_give(page, dataset, serve):
    visit(page, site := serve(dataset, static=True), "compare?a=region=eu&b=region=us")
    expect(panel(page, "Changes")).to_contain_text("needs hang-assets serve")
    expect(panel(page, "Changes").locator(".command")).to_contain_text("hang-assets diff region=eu region=us")
    expect(page.locator("main .panel")).to_have_count(1)

    visit(page, site, "compare?a=2026-04-02&b=2026-04-12")
    expect(panel(page, "Changes")).to_contain_text("needs hang-assets serve")
    expect(listed(panel(page, "Findings"))).to_have_text([CALLER])
    expect(panel(page, "Whole thread")).to_be_visible()


def test_the_overview_leads_with_the_headline_and_its_budget(page, site, dataset):
    visit(page, site)
    expect(page.locator("main .panel").first).to_have_accessible_name("Hang rate")
    expect(panel(page, "Hang rate")).to_contain_text("over budgetBudget100 s")
    whole = panel(page, "Hang rate").locator("data-chart").evaluate("chart => chart.figure.series[0].values")
    by_region = []
    for region in ("eu", "us"):
        visit(page, site, f"overview?label.region={region}")
        by_region.append(panel(page, "Hang rate").locator("data-chart").evaluate("c => c.figure.series[0].values"))
    assert whole == pytest.approx([(eu + us) / 2 for eu, us in zip(*by_region, strict=True)]) != by_region[0]


def test_a_release_leads_to_what_changed_in_it(page, site):
    visit(page, site, "releases")
    rows = page.locator("tbody tr")
    expect(rows.locator("b")).to_have_text(["1.3", "1.2", "1.1", "1.0"])
    expect(rows.nth(1).locator(".function")).to_have_text([CALLER])
    expect(page.get_by_text("over budget")).to_have_count(2)
    rows.nth(1).get_by_role("link", name="with 1.1").click()
    expect(listed(panel(page, "Changes"))).to_have_text([CALLER])
    graph = panel(page, "Flame graph of the difference")
    grown = graph.get_by_role("button", name=CALLER)
    assert grown.inner_text().startswith("▲ +") and "grew" in grown.get_attribute("class")
    grown.click()
    graph.get_by_role("link", name=CALLER).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(CALLER)


@pytest.mark.parametrize(
    ("a", "b", "where"),
    [
        ("release=1.1", "release=1.2", ""),
        ("region=eu", "region=US", ""),
        (f"{ONSET - dt.timedelta(9):%Y%m%d}..{ONSET - dt.timedelta(3):%Y%m%d}", str(ONSET), ""),
        ("release=1.0", f"{ONSET}..{ONSET + dt.timedelta(3)}", "region=eu"),
    ],
)
def test_any_two_sides_have_the_commands_figures(page, site, dataset, a, b, where):
    visit(page, site, f"compare?a={a}&b={b}&label.{where}")
    expected = diff(dataset, parse_side(a), parse_side(b), "main", where=[where] if where else [])
    rows = {row["function"]: [float(value) for value in list(row.values())[2:4]] for row in downloaded_rows(page)}
    assert rows == {row.function: pytest.approx([row.before, row.after], rel=1e-3) for row in expected.hotspots}
    root = panel(page, "Flame graph of the difference").get_by_role("button").first.get_attribute("title")
    before, after = panel(page, "Whole thread").locator("dt + dd").all_inner_texts()[:2]
    assert f"{before} → {after}" in root


def test_under_labels_the_commands_own_exposures_hold(page, dataset):
    factors = {"rates": 0.5, "exposures": 2}

    def with_other_figures(command, query):
        answer = answer_question(dataset.workspace, command, query)
        return answer | {name: [answer[name][0], answer[name][1] * factor] for name, factor in factors.items()}

    expected = diff(dataset, "release=1.0", "release=1.2", "main")
    with serving(dataset.workspace.store.site, "127.0.0.1", 0, with_other_figures) as address:
        visit(page, address, fragment := "compare?a=release=1.0&b=release=1.2")
        rows = {row["function"]: [float(value) for value in list(row.values())[2:4]] for row in downloaded_rows(page)}
        assert rows == {own.function: pytest.approx([own.before, own.after / 2], rel=1e-3) for own in expected.hotspots}

        # Now the command has counted recordings that the site lacks.
        factors["exposures"] = 1
        visit(page, address, fragment)
        expect(panel(page, "Hotspots")).to_contain_text("The site lacks some of these recordings")
        expect(panel(page, "Whole thread")).to_have_count(0)
