"""A platform that lost its symbols for a day must not look like a fix, nor put the blame on another platform."""

import pytest
from playwright.sync_api import expect

from tests.support.pages import clipboard, downloaded_rows, link_to, listed, panel, plotted, point_at, visit
from tests.support.pings import XUL, hang, ping, write_symbols
from tests.support.sites import index_of, publish

pytestmark = pytest.mark.browser

DATES = [f"2026-04-0{day}" for day in range(1, 8)]
LOST = DATES[-1]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unknown")
    write_symbols(folder / "symbols", "FUNC 10 10 0 Save()")
    without_symbols = [XUL[0], "F" * 33]
    pings = [
        ping(
            hang(0x10, ms=400), hang("Paint"), date=date, os=os, client=client + 10 * (os == "Darwin"), modules=[module]
        )
        for date in DATES
        for os, module in (("Windows", without_symbols if date == LOST else XUL), ("Darwin", XUL))
        for client in range(6)
    ]
    # A new build's first ping makes a day too, but not one to open on.
    return publish(folder, [*pings, ping(hang("Paint"), date="2026-04-08", os="Darwin")])


def test_its_day_is_a_gap_that_says_why(page, serve, dataset):
    index = index_of(dataset)
    trend = next(row["trend"] for row in index["threads"][0]["heaviest"] if row["name"] == "Save")
    assert (index["shown_day"], trend[:7]) == (LOST, [400] * 6 + [None])

    visit(page, site := serve(dataset), link_to("Save"))
    assert [plotted(page)[date] for date in DATES] == [400] * 6 + [None]
    page.mouse.move(*point_at(page, LOST))
    expect(page.locator(".history .readout")).to_contain_text("Symbols are missing on Windows")
    head = page.locator(".function-head")
    expect(head).to_contain_text(f"Unknown on {LOST}. Symbols are missing on Windows")
    expect(head).not_to_contain_text("Not seen")
    page.get_by_role("button", name="Copy report").click()
    assert f"On {DATES[-2]}" in clipboard(page) and "Darwin" not in clipboard(page)

    visit(page, site, f"{link_to('Save')}&platform=Darwin")
    assert plotted(page)[LOST] == 400


def test_lists_and_comparisons_say_so_and_show_no_change(page, serve, dataset):
    visit(page, site := serve(dataset), "hotspots")
    expect(page.locator(".warning")).to_contain_text("Symbols are missing on Windows")
    assert {row["change_ms"] for row in downloaded_rows(page)} == {""}

    visit(page, site, f"compare?a={DATES[0]}..{DATES[2]}&b={DATES[3]}..{LOST}")
    expect(panel(page, "Whole thread")).to_contain_text("3 days, 1 unknown")
    expect(page.locator(".warning")).to_contain_text("Windows")
    assert {row["function"]: float(row["change_ms_per_ping"]) for row in downloaded_rows(page)} == {
        "Save": 0,
        "Paint": 0,
    }

    visit(page, site, f"compare?a={DATES[0]}&b={LOST}")
    expect(panel(page, "Nothing to compare")).to_contain_text("Symbols are missing on Windows")
    page.get_by_role("combobox", name="Platform").select_option("Darwin")
    expect(listed(panel(page, "2 hotspots"))).to_have_count(2)
    expect(page.locator(".warning")).to_have_count(0)
