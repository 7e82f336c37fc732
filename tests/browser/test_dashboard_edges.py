"""The dashboard on small stores whose every figure is known."""

import datetime as dt
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.queries.diff import diff
from hang_assets.queries.diffing.sides import parse_range
from hang_assets.queries.top import top_hotspots
from hang_assets.warehouse.run_log import record_lost_run
from hang_assets.warehouse.workspace import open_workspace
from tests.support.pages import clipboard, downloaded_rows, link_to, listed, panel, plotted, point_at, settle, visit
from tests.support.pings import hang, ping
from tests.support.sites import publish
from tests.support.stores import build_days, open_dataset

pytestmark = pytest.mark.browser

BUSY = [["UserInteracting", "true"]]
MARKUP = "<b>bold</b>"
LOCK = "mozilla::detail::MutexImpl::lock()"


@pytest.fixture
def dataset(tmp_path):
    """Nothing comes on the 3rd, and Save does not hang on the 2nd."""
    pings = [
        ping(hang("Save", ms=400), hang("Paint", ms=200), date="2026-04-01"),
        ping(hang("Paint", ms=200), date="2026-04-02"),
        ping(
            hang("Click", "Commit", "Save", LOCK, ms=900, annotations=BUSY, runnableName=MARKUP),
            *[hang("Tick", "Paint", ms=150)] * 3,
            date="2026-04-04",
        ),
        ping(
            hang("Timer", "Commit", "Save", ms=300, annotations=[["tab", MARKUP]]),
            hang("Load", ms=1000, annotations=BUSY),
            date="2026-04-04",
            os="Linux",
            client=2,
        ),
    ]
    return publish(tmp_path, pings)


def test_sorting_and_filters(page, serve, dataset):
    visit(page, serve(dataset), "hotspots")
    expect(listed(page)).to_have_text(["Save", "Load", "Paint"])
    # Save had 400 ms in the 2 pings before, and there are 2 pings today.
    assert [list(row.values())[3:8] for row in downloaded_rows(page)] == [
        ["1200", "", "2", "2", "800"],
        ["1000", "", "1", "1", "1000"],
        ["450", "", "3", "1", "50"],
    ]
    for column, first in (("Hangs", "Paint"), ("Change", "Load"), ("Change", "Paint"), ("Clients", "Save")):
        page.get_by_role("button", name=column).click()
        expect(listed(page).first).to_have_text(first)

    page.get_by_label("Annotation").select_option("UserInteracting=true")
    expect(panel(page, "2 hotspots")).to_contain_text("1.9 s in 2 hangs")
    page.get_by_label("Platform").select_option("Windows")
    expect(panel(page, "1 hotspot")).to_contain_text("900 ms in 1 hang")
    page.get_by_role("searchbox").fill("no such function")
    page.get_by_role("link", name="Clear the search and the filters").click()
    expect(listed(page)).to_have_count(3)
    page.get_by_role("searchbox").fill(" COMMIT ")
    expect(page.locator("tbody .name")).to_have_text(["Savein a stack: Commit"])
    page.get_by_role("button", name="Previous day").click()
    expect(page.get_by_label("Build date")).to_have_value("2026-04-02")


def test_sums_by_code_area_and_mechanism(page, serve, tmp_path):
    hangs = [
        hang("mozilla::dom::indexedDB::Store::Put", LOCK, ms=400),
        hang("mozilla::dom::Node::Clone", ms=300),
        hang("save modules/Session.sys.mjs:12", ms=160),
        hang("org.shop.cart.Cart.add", ms=140),
    ]
    visit(page, serve(publish(tmp_path, [ping(*hangs)])), "hotspots")
    areas, mechanisms = (panel(page, title).locator("li") for title in ("By code area", "By mechanism"))
    expect(areas).to_have_text(["mozilla::dom70%700 ms", "Session.sys.mjs16%160 ms", "org.shop.cart14%140 ms"])
    expect(mechanisms).to_have_text(["own code60%600 ms", "lock40%400 ms"])

    areas.get_by_role("link", name="mozilla::dom").click()
    expect(listed(page)).to_have_count(2)
    expect(mechanisms).to_have_text(["lock57%400 ms", "own code43%300 ms"])
    page.get_by_label("Code area", exact=True).select_option("")
    expect(listed(page)).to_have_count(4)


def test_an_unknown_day_is_a_gap_and_a_quiet_day_is_zero(page, serve, dataset):
    site = serve(dataset)
    visit(page, site, link_to("Save"))
    assert plotted(page) == {"2026-04-01": 400, "2026-04-02": 0, "2026-04-03": None, "2026-04-04": 600}
    page.get_by_role("combobox", name="Platform").select_option("Linux")
    expect(page.locator("select.set")).to_have_count(1)
    settle(page)
    assert plotted(page) == {"2026-04-01": None, "2026-04-02": None, "2026-04-03": None, "2026-04-04": 300}

    record_lost_run(dataset.store, dt.date(2026, 4, 2), None, "The worker died")
    publish_site(dataset)
    visit(page, site)
    expect(panel(page, "Data health")).to_contain_text("Failed days12026-04-02Missing days12026-04-03")
    expect(page.locator(".warning")).to_have_count(0)

    record_lost_run(dataset.store, dt.date(2026, 4, 5), None, "The worker died")
    publish_site(dataset)
    visit(page, site, "hotspots")
    expect(page.locator(".warning")).to_contain_text("The run for 2026-04-05 failed")


def test_the_chart_is_read_zoomed_and_clicked(page, serve, dataset):
    visit(page, serve(dataset), link_to("Save"))
    first, second = point_at(page, "2026-04-01"), point_at(page, "2026-04-02")
    page.mouse.move(*first)
    expect(page.locator(".history .readout")).to_contain_text("400 ms per ping")
    page.mouse.down()
    page.mouse.move(*second)
    page.mouse.up()
    expect(page.locator(".history .tick")).to_have_text(["Apr 1", "Apr 2"])
    assert "range=2026-04-01..2026-04-02" in page.url

    # The page's timers stand still between the two clicks, however busy the machine is.
    page.clock.install(time="2026-05-01")
    page.clock.pause_at("2026-05-02")
    page.mouse.dblclick(*first)
    page.clock.run_for(1000)
    page.clock.resume()
    assert "range=" not in page.url and "date=2026-04-04" in page.url
    page.mouse.click(*first)
    expect(panel(page, "On 2026-04-01")).to_be_visible()


def test_one_hotspot(page, serve, dataset):
    visit(page, serve(dataset), link_to("Save"))
    expect(panel(page, "Durations")).to_contain_text("median 300 ms · p95 900 ms")
    expect(panel(page, "At the leaf").locator("li")).to_have_text(["lock75%vs 34%", "own code25%vs 66%"])
    expect(panel(page, "Runnables").locator("li").first).to_have_text(f"{MARKUP}75%vs 34%")
    expect(panel(page, "Annotations").locator("li").last).to_have_text(f"tab={MARKUP}25%vs 11%")
    expect(page.locator(".flame button")).to_have_text(["Save", "Commit", "Click", "Timer"])

    variants = panel(page, "Variants")
    expect(variants.locator(".variants > .frames > .frame")).to_have_text(["Save", "Commit"])
    expect(variants.locator("summary")).to_contain_text("1 frame (lock)")
    expect(variants.locator(".branches .lead")).to_have_text(["Click", "Timer"])
    variants.get_by_role("button", name="Copy stack").first.click()
    assert clipboard(page) == f"{LOCK}\nSave\nCommit\nClick"


def test_what_is_left_out_of_a_large_hotspot_is_said(page, serve, tmp_path):
    hangs = [hang(f"Caller{n}", "Save", ms=200 if n < 2 else 300) for n in range(3002)]
    visit(page, serve(publish(tmp_path, [ping(one) for one in hangs])), link_to("Save"))
    expect(panel(page, "Variants")).to_contain_text("Left out: 2 stacks with 400 ms")
    expect(panel(page, "On 2026-04-01")).to_contain_text("Hangs3,002")


def test_links_come_from_the_settings_and_are_only_web_addresses(page, serve, dataset, tmp_path):
    config = tmp_path / "settings.toml"
    config.write_text('[links]\nsource = "https://code.example/?q={function}"\nnew_bug = "javascript:{summary}"\n')
    publish_site(open_workspace(dataset.workspace.store.root, config).dataset())
    visit(page, serve(dataset), link_to("Save"))
    expect(page.get_by_role("link", name="Search the source")).to_have_attribute("href", "https://code.example/?q=Save")
    expect(page.get_by_role("link", name="File a bug")).to_have_count(0)


def test_days_from_daily_files(page, serve, dataset, tmp_path):
    (tmp_path / "imported").mkdir()
    for file in dataset.store.published.glob("hangs_main_2026*.json"):
        shutil.copy(file, tmp_path / "imported")
    imported = build_days(tmp_path / "second", daily_files=[str(tmp_path / "imported")])
    publish_site(imported)
    site = serve(imported)
    visit(page, site)
    expect(panel(page, "Data health")).to_contain_text("from a daily file")
    expect(page.get_by_role("columnheader", name="Clients")).to_have_count(0)
    visit(page, site, link_to("Save"))
    expect(panel(page, "Durations")).to_contain_text("This day holds sums, and not single hangs.")

    visit(page, site, "compare?a=2026-04-01..2026-04-03&b=2026-04-04")
    expected = diff(imported, parse_range("2026-04-01..2026-04-03"), parse_range("2026-04-04"))
    changes = {row["function"]: row[f"change_ms_per_{expected.per.replace(' ', '_')}"] for row in downloaded_rows(page)}
    assert {name: float(change) for name, change in changes.items()} == {
        row.function: pytest.approx(row.change) for row in expected.hotspots
    }


def test_an_estimate_has_its_margin(page, serve, tmp_path):
    (tmp_path / "2026-04-01").mkdir()
    shutil.copy(Path(__file__).parents[1] / "fixtures/profiles/two_heaps.pftrace", tmp_path / "2026-04-01")
    heap = build_days(tmp_path, "heap", profiles=[str(tmp_path / "2026-04-01")])
    publish_site(heap)
    visit(page, serve(heap), "hotspots")
    (top,), row = top_hotspots(heap, None, None, 1), downloaded_rows(page)[0]
    assert top.margin and float(row["margin_bytes"]) == pytest.approx(top.margin)
    expect(page.locator("tbody tr").first).to_contain_text("±")


@pytest.mark.parametrize(
    ("fragment", "message"),
    [
        ("hotspot?id=000000000001", "has never been seen in Gecko"),
        ("hotspot?id=%3Cb%3E", "“<b>” is not a function's id"),
        ("hotspots?date=2026-04-03", "There is no data for 2026-04-03."),
        ("hotspots?date=2026-02-30", "is not a date"),
        ("overview?dataset=other", "There is no dataset “other”. There is: firefox."),
        ("overview?thread=other", "There is no thread “other”. There is: Gecko."),
        ("compare?a=2026-01-01&b=2026-04-04", "2026-01-01 has not been built"),
        ("constructor", "There is no view"),
    ],
)
def test_a_bad_link_says_what_is_wrong(page, serve, dataset, fragment, message):
    visit(page, serve(dataset), fragment)
    expect(page.locator("main")).to_contain_text(message)


def test_a_missing_file_is_named(page, serve, dataset, complaints):
    next(dataset.workspace.store.site.glob("dashboard/firefox/main.2026-04-04.*/names.bin")).unlink()
    visit(page, serve(dataset), "hotspots")
    expect(page.get_by_role("alert")).to_contain_text("names.bin is not there")
    assert "404" in complaints.errors.pop()


def test_a_dataset_with_no_day(page, serve, tmp_path):
    empty = open_dataset(tmp_path)
    publish_site(empty)
    visit(page, serve(empty))
    expect(page.locator("main")).to_contain_text("No day of firefox has been built")


def test_the_policy_refuses_inline_script(page, serve, dataset, complaints):
    visit(page, serve(dataset))
    page.evaluate("document.head.append(Object.assign(document.createElement('script'), {text: 'window.ran = true'}))")
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in complaints.errors.pop()
