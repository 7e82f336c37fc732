"""Reading the dashboard in a browser."""

import csv

from playwright.sync_api import expect

from hang_assets.stacks.naming import hotspot_id, id_text


def settle(page):
    """Wait until nothing is loading, and charts have been drawn."""
    expect(page.locator("main h1, main h2").first).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0, timeout=30_000)
    next_frame(page)


def next_frame(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")


def visit(page, address, fragment=""):
    page.goto("about:blank")
    page.goto(f"{address}#/{fragment}")
    settle(page)


def panel(page, title):
    return page.get_by_role("region", name=title, exact=True)


def listed(page):
    return page.locator("tbody .function")


def download(page):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download CSV").click()
    return started.value


def downloaded_rows(page):
    """Ids that a spreadsheet would take for numbers are given as it shows them."""
    with download(page).path().open(encoding="utf-8-sig", newline="") as file:
        return [row | {"id": row["id"].strip('="')} for row in csv.DictReader(file)]


def plotted(page, line=0):
    """The history chart, as {date: value}."""
    pairs = "({figure}, line) => figure.points.map(({lines}, at) => [lines[0], figure.series[line].values[at]])"
    return dict(page.locator(".history data-chart").evaluate(pairs, line))


def point_at(page, date):
    """Where a day is in the history chart, as the mouse takes it."""
    chart, dates = page.locator(".history data-chart"), list(plotted(page))
    chart.scroll_into_view_if_needed()
    box = chart.bounding_box()
    return box["x"] + 66 + (box["width"] - 80) * (dates.index(date) + 0.5) / len(dates), box["y"] + box["height"] / 2


def link_to(name, view="hotspot"):
    return f"{view}?id={id_text(hotspot_id(name))}"


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")
