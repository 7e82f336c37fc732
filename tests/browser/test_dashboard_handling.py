"""How the page behaves in the hand: its addresses, a slow network, the keyboard, and narrow windows."""

import random
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.pages import download, link_to, listed, panel, settle, visit
from tests.support.pings import hang, ping
from tests.support.shop import CALLER, HELPER, VIEWS, shop_days, shop_site
from tests.support.sites import publish

pytestmark = pytest.mark.browser

AXE = Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js"
NAMESAKES = [f"mozilla::{space}::a_namespace_with_a_long_name::Foo::Run" for space in ("dom", "net", "gfx")]


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    hangs = [*(hang(name, ms=900) for name in NAMESAKES), *(hang("Tick", f"ReadFile{n}") for n in range(57))]
    return publish(tmp_path_factory.mktemp("firefox"), [ping(*hangs, date=f"2026-04-0{day}") for day in range(1, 7)])


def hold(page, pattern):
    """Keep some requests waiting. The function that is returned lets them go."""
    held = []
    page.route(pattern, lambda route: held.append(route))

    def release():
        for route in held:
            route.continue_()
        page.unroute(pattern)

    return release


def test_an_address_shows_the_same_in_a_new_browser_after_another_day(page, new_visitor, serve, tmp_path):
    *days, next_day = shop_days(random.Random(1), days=7)
    site = serve(shop_site(tmp_path, days))

    def shown(page):
        # A history and the list of dates are meant to grow.
        panels = page.locator("main .panel:not([aria-label=History], [aria-label=Verdict]), .function-head > p")
        chosen = page.locator("select, input").evaluate_all("all => all.map((own) => [own.value, own.checked])")
        # A flame graph's caption follows the focus.
        page.locator(".caption").evaluate_all("all => all.forEach((own) => own.remove())")
        return panels.all_inner_texts(), chosen, page.locator("[aria-pressed=true]").all_inner_texts()

    seen = {}
    for view in (
        "hotspots?label.region=eu&q=render&sort=count",
        f"{link_to(CALLER, 'function')}&measure=count",
        link_to(HELPER),
        "flame?from=leaves",
        "compare",
        "guide",
    ):
        visit(page, site, view)
        if (frames := page.locator(".flame button")).count():
            frames.nth(1).click()
        seen[page.url] = shown(page)
    shop_site(tmp_path, [next_day], "later.jsonl")
    for address, before in seen.items():
        page = new_visitor()
        page.goto(address)
        settle(page)
        assert before[0] and shown(page) == before
        assert page.url == address
    visit(page, site, "hotspots")
    page.get_by_role("link", name="Hang Assets").click()
    expect(panel(page, "Heaviest hotspots")).to_contain_text("2026-04-07")
    assert page.url.endswith("#/overview?dataset=shop")


def test_keys_that_are_pressed_while_something_loads_all_count(page, serve, firefox):
    visit(page, serve(firefox))
    release = hold(page, "**/*.bin")
    page.keyboard.type("/Re")
    release()
    expect(page.get_by_role("searchbox")).to_be_focused()
    settle(page)

    release = hold(page, "**/*.bin")
    page.get_by_role("button", name="Previous day").click()
    page.keyboard.type("[[/ad")
    release()
    settle(page)
    page.keyboard.type("File56")
    expect(listed(page)).to_have_text(["ReadFile56"])
    expect(page.get_by_label("Build date")).to_have_value("2026-04-03")


def test_the_focus_stays_with_what_was_used(page, serve, firefox):
    visit(page, site := serve(firefox), "hotspots")
    page.get_by_role("button", name="Next", exact=True).press("Enter")
    expect(page.locator(".pager")).to_contain_text("51\N{EN DASH}60 of 60")
    expect(page.locator("#page-Next")).to_be_focused()

    page.get_by_role("searchbox").fill("nothing")
    page.get_by_role("link", name="Clear the search").press("Enter")
    expect(listed(page)).to_have_count(50)
    expect(page.get_by_role("searchbox")).to_be_focused()

    visit(page, site, "compare")
    for _ in range(2):
        page.get_by_label("Before, first").fill("2026-04-01")
        page.get_by_role("button", name="Last two days").press("Enter")
        expect(page.get_by_label("Before, first")).to_have_value("2026-04-05")
        expect(page.locator(".footnote code")).to_contain_text("diff 2026-04-05 2026-04-06")
        expect(page.get_by_role("button", name="Last two days")).to_be_focused()


def test_compare_keeps_its_form_whatever_goes_wrong(page, serve, firefox, complaints):
    visit(page, site := serve(firefox), "compare?a=20260-04-01&b=2026-04-02")
    expect(panel(page, "Nothing to compare")).to_contain_text("“20260-04-01” is not a date")
    expect(page.get_by_label("After, first")).to_be_visible()
    visit(page, site, "compare?a=20260401..20260403&b=20260403")
    expect(page.locator(".warning").first).to_contain_text("share 1 of their build dates")

    page.route("**/sums.bin", lambda route: route.abort())
    visit(page, site, "compare")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    page.unroute("**/sums.bin")
    page.get_by_role("button", name="Try again").click()
    expect(panel(page, "Whole thread")).to_be_visible()
    assert all("ERR_FAILED" in error for error in complaints.errors)
    complaints.errors.clear()


def test_an_id_that_looks_like_a_number_stays_text(page, serve, tmp_path):
    name = next(name for n in range(9999) if re.search(r"=\d+e\d+$", link_to(name := f"f{n}")))
    visit(page, serve(publish(tmp_path, [ping(hang(name))])), "hotspots")
    assert f'"=""{link_to(name)[-12:]}""","{name}"' in download(page).path().read_text()


@pytest.mark.parametrize("width", [390, 768, 1024])
def test_a_narrow_window_shows_every_figure_and_each_name_whole(page, serve, firefox, shop, width):
    page.set_viewport_size({"width": width, "height": 800})
    site = serve(firefox, static=True)
    for view in ("overview", "hotspots?q=Foo", "compare"):
        visit(page, site, view)
        for name in page.locator("tbody .function", has_text="Foo::Run").all():
            assert name.inner_text() in NAMESAKES and name.bounding_box()["width"] > 150
    for part in ("Before", "After", "Change", "More hangs", "Longer hangs"):
        expect(page.locator(f"td[data-title='{part}']").first).to_be_visible()
    expect(page.get_by_role("button", name="Size")).to_be_visible()

    site = serve(shop, static=True)
    for view in VIEWS:
        visit(page, site, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= width, view


@pytest.mark.parametrize(("theme", "width"), [("light", 1440), ("dark", 390)])
def test_axe_finds_nothing_serious(page, serve, shop, theme, width):
    assert AXE.exists(), "Run `make lint-web` first, which installs axe-core."
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 900})
    site = serve(shop)
    for view in VIEWS:
        visit(page, site, view)
        page.evaluate(AXE.read_text(encoding="utf-8"))
        found = page.evaluate("axe.run({preload: false})")["violations"]
        serious = [(own["id"], own["nodes"][0]["html"]) for own in found if own["impact"] in ("serious", "critical")]
        assert not serious, view
