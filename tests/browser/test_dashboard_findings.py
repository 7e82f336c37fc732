"""How the dashboard shows the kinds of finding and bug that the demo lacks. The records are given, not detected."""

import datetime as dt

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from hang_assets.dashboard.server import serving
from hang_assets.history.finding import Effect, Finding
from hang_assets.history.known_bugs import KnownBug
from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.stacks.naming import hotspot_id, id_text
from hang_assets.storage.files import write_json
from tests.support.pages import link_to, listed, panel, visit
from tests.support.pings import hang, ping
from tests.support.sites import publish

pytestmark = pytest.mark.browser

DAYS = [dt.date(2026, 4, day) for day in (1, 2, 9)]
DOUBLED = Effect("ping", 200, 400, 2, 1.5, 2.5)
HALVED = Effect("ping", 400, 200, 0.5, 0.4, 0.6)


def finding(function, kind, pattern, raised=DAYS[1], thread="Gecko", **rest):
    where = {"id": function, "thread": thread, "function": function, "hotspot": id_text(hotspot_id(function))}
    return Finding(kind=kind, pattern=pattern, onset=DAYS[1], last_good=DAYS[0], raised=raised, **where, **rest)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    hangs = [hang("Save"), hang("Save", "Encode"), hang("Paint"), hang("Load"), hang("Sort"), hang("Old"), hang("New")]
    pings = [ping(*hangs, hang("Reflow", thread="Gecko_Child", process="tab"), date=date) for date in DAYS]
    pings.append(ping(hang("Animate", "Paint"), date=DAYS[1]))
    dataset = publish(tmp_path_factory.mktemp("findings"), pings)
    findings = [
        finding("Paint", "regression", "creep", raised=DAYS[2], effect=DOUBLED, added_per_day=200),
        finding("Save", "regression", "step", effect=DOUBLED, added_per_day=900, folded=["Encode"]),
        finding("Reflow", "regression", "step", thread="Gecko_Child", effect=DOUBLED, added_per_day=50),
        finding("Sort", "regression", "step", effect=DOUBLED, added_per_day=70, recovered=DAYS[2]),
        replace(finding("Paint", "improvement", "step", effect=HALVED), id="undone", onset=DAYS[0]),
        finding("Old", "moved", "moved", moved_to="New", effect=Effect("ping", 200, 0, 0, 0, 0.1)),
        finding("Load", "data", "loud_client", summary="One client sent most of its hangs. Ignore it."),
    ]
    bugs = [KnownBug(id="7", summary="<i>Slow</i>", status="NEW", tags=["Save", "Gone"], dead_tags=["Gone"])]
    bugs += [
        KnownBug(id="8", tags=["Reflow"]),
        KnownBug(id="9", tags=["Animate"], fixed_in=DAYS[2], returned=True),
        KnownBug(id="10", tags=["Svae"], fixed_in=DAYS[1], error="No function contains 'Svae'."),
    ]
    write_json(dataset.store.findings / "findings.json", findings)
    write_json(dataset.store.findings / "bugs.json", bugs)
    publish_site(dataset)
    with serving(dataset.workspace.store.site, "127.0.0.1", 0) as address:
        yield address


def test_the_overview_ranks_what_is_open_and_points_to_other_threads(page, site):
    visit(page, site)
    expect(page.get_by_role("heading", level=1)).to_have_text("2 open regressions, adding 1.1 s a day")
    expect(panel(page, "Open regressions").locator(".line")).to_have_text(["Savebug 7", "Paintjust raised"])
    expect(panel(page, "Recent fixes")).to_contain_text("Sortrecovered on 2026-04-09")
    expect(panel(page, "Known bugs")).to_contain_text("<i>Slow</i>Its hotspots · No function matches [bhr:Gone].")
    page.get_by_role("link", name="1 in Gecko_Child").click()
    expect(listed(panel(page, "Open regressions"))).to_have_text(["Reflow"])


def test_a_loud_client_links_to_its_hotspot_on_that_day(page, site):
    visit(page, site)
    panel(page, "Data health").get_by_role("link", name="Load").click()
    expect(panel(page, "On 2026-04-02")).to_be_visible()
    expect(panel(page, "Finding")).to_contain_text("One client sent most of its hangs.")


def test_compare_repeats_a_notice_about_its_days(page, site):
    visit(page, site, "compare?a=2026-04-01&b=2026-04-02")
    expect(page.locator(".warning")).to_have_text("2026-04-02: Load: One client sent most of its hangs.")
    visit(page, site, "compare?a=2026-04-01&b=2026-04-02&thread=child")
    expect(page.locator(".warning")).to_have_count(0)


def test_a_folded_hotspot_names_its_cause(page, site):
    visit(page, site, "hotspots?finding=regression&bug=7&q=encode")
    listed(page).click()
    panel(page, "Finding").get_by_role("link", name="Save").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Save")


def test_a_move_is_no_fix_and_can_be_followed(page, site):
    visit(page, site)
    expect(panel(page, "Moved").locator("tbody tr")).to_have_text("Oldto New2026-04-02no change")
    listed(panel(page, "Moved")).click()
    page.get_by_role("link", name="Follow it there").click()
    expect(listed(page)).to_have_text(["New"])


def test_a_creep_is_compared_from_its_start_to_now(page, site):
    visit(page, site, f"hotspot?id={id_text(hotspot_id('Paint'))}")
    page.get_by_role("link", name="Diff its start and its end").click()
    expect(page.locator(".footnote code")).to_contain_text("diff 2026-03-26..2026-04-01 2026-04-03..2026-04-09")
    expect(page.locator("tbody .line", has_text="Paint")).to_have_text(["Paintjust raised", "Paintregression"])


def test_a_bug_leads_to_its_own_thread_and_marks_what_its_tag_called(page, site):
    visit(page, site)
    panel(page, "Known bugs").locator("tr", has_text="bug 8").get_by_role("link", name="Its hotspots").click()
    expect(listed(page)).to_have_text(["Reflow"])
    visit(page, site, link_to("Paint"))
    expect(panel(page, "History").locator(".mark text")).to_contain_text(["fix 2026-04-09"])


def test_a_fix_that_came_undone_and_a_mistyped_tag_say_so(page, site):
    visit(page, site)
    expect(listed(panel(page, "Recent fixes"))).to_have_text(["Sort"])
    bugs = panel(page, "Known bugs").locator("tr")
    expect(bugs.filter(has_text="bug 9").locator(".badge")).to_have_text("returned")
    expect(bugs.filter(has_text="bug 10")).to_contain_text("No function contains 'Svae'.no match")
