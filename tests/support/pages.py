"""Reading the dashboard in a browser."""

import csv

from playwright.sync_api import expect


def settle(page):
    """Wait until nothing is loading, charts included."""
    expect(page.locator("main h1, main h2").first).to_be_visible()
    expect(page.locator("[aria-busy]")).to_have_count(0, timeout=30_000)


def visit(page, address, fragment=""):
    page.goto("about:blank")
    page.goto(f"{address}#/{fragment}")
    settle(page)


def panel(page, title):
    return page.get_by_role("region", name=title, exact=True)


def listed(page):
    return page.locator("tbody .function")


def downloaded_rows(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def plotted(page):
    """The history chart, as {date: value}."""
    return dict(page.locator(".history .js-plotly-plot").evaluate("({data: [{x, y}]}) => x.map((at, n) => [at, y[n]])"))


def clipboard(page):
    return page.evaluate("navigator.clipboard.readText()")
