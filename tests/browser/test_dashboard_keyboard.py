"""Every action, by the keyboard alone. Nothing here clicks, or puts the focus anywhere but with Tab."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import clipboard, link_to, listed, next_frame, panel, settle, visit
from tests.support.pings import hang, ping
from tests.support.shop import CALLER, HELPER, VIEWS
from tests.support.sites import publish

pytestmark = pytest.mark.browser

MOST_TABS = 200
NOTE_POINTER_LISTENERS = """
window.pointed = new Set();
const listen = EventTarget.prototype.addEventListener;
EventTarget.prototype.addEventListener = function (type, ...rest) {
  if (this instanceof Element && /^(click|dblclick|pointerup|pointerdown|mouse)/.test(type)) pointed.add(this);
  return listen.call(this, type, ...rest);
};
"""
# A flame graph and the row of days are one stop each, and the arrow keys move within them.
OUT_OF_REACH = """() => {
  const controls = "a[href], button, input, select, summary, textarea, data-chart";
  return [...new Set([...pointed, ...document.querySelectorAll(controls)])]
    .filter((own) => own.isConnected && own.checkVisibility())
    .filter((own) => !own.matches(controls) || (own.tabIndex < 0 && !own.closest(".flame, .days")))
    .map((own) => own.outerHTML);
}"""


def use(page, control, *keys):
    """Tab to a control, press some keys there, and wait until the page has followed."""
    element = control.element_handle()
    for _ in range(MOST_TABS):
        if element.evaluate("own => own === document.activeElement"):
            break
        is_ahead = element.evaluate(
            "own => !(own.compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING)"
        )
        page.keyboard.press("Tab" if is_ahead else "Shift+Tab")
    else:
        pytest.fail("Tab never reached it")
    for key in keys:
        page.keyboard.press(key)
    # The browser announces a new address in a task of its own, and only then does the page become busy.
    next_frame(page)
    settle(page)


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def has(page, text):
    expect(page).to_have_url(re.compile(re.escape(text)))


def test_whatever_takes_a_pointer_is_a_control_that_takes_the_focus(page, serve, shop):
    page.add_init_script(NOTE_POINTER_LISTENERS)
    site = serve(shop)
    for view in VIEWS:
        visit(page, site, view)
        assert page.evaluate("pointed.size") and page.evaluate(OUT_OF_REACH) == [], view


def test_the_header_and_the_overview(page, serve, shop):
    visit(page, serve(shop))
    use(page, button(page, "Skip to the content"), "Enter")
    expect(page.locator("main")).to_be_focused()
    use(page, page.get_by_label("Theme"), "End")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    use(page, page.get_by_role("combobox", name="Region"), "ArrowDown")
    has(page, "label.region=eu")
    use(page, page.locator("data-chart"), "Home", "Enter")
    expect(page.get_by_label("Build date")).to_have_value("2026-04-01")
    use(page, page.get_by_role("link", name="Releases"), "Enter")
    use(page, page.get_by_role("link", name="with 1.1"), "Enter")
    expect(page.locator(".footnote code")).to_contain_text("diff release=1.1 release=1.2")
    use(page, page.get_by_role("link", name="Hang Assets"), "Enter")
    use(page, page.locator(".days a").last, "ArrowLeft", "ArrowLeft", "ArrowRight", "Enter")
    expect(page.get_by_label("Build date")).to_have_value("2026-04-17")


def test_the_list_of_hotspots(page, serve, tmp_path):
    hangs = [hang("Tick", f"Read{n}", ms=200 + n, annotations=[["tab", str(n % 2)]]) for n in range(60)]
    pings = [ping(*hangs, hang("Paint", thread="Gecko_Child"), date=f"2026-04-0{day}") for day in (1, 2)]
    visit(page, serve(publish(tmp_path, pings)), "hotspots")
    use(page, button(page, "Next"), "Enter")
    expect(listed(page)).to_have_count(10)
    use(page, page.locator("thead").get_by_role("button", name="Time"), "Space")
    expect(listed(page).first).to_have_text("Read0")
    use(page, page.get_by_label("Annotation"), "ArrowDown")
    expect(listed(page)).to_have_count(30)
    use(page, page.get_by_role("searchbox"), *"Read58")
    expect(listed(page)).to_have_text(["Read58"])
    with page.expect_download():
        use(page, button(page, "Download CSV"), "Enter")
    for keys, date in (("[", "2026-04-01"), ("]", "2026-04-02")):
        use(page, button(page, "Download CSV"), keys)
        expect(page.get_by_label("Build date")).to_have_value(date)
    use(page, button(page, "Previous day"), "Enter")
    has(page, "date=2026-04-01")
    use(page, page.get_by_label("Thread"), "ArrowDown")
    use(page, page.get_by_role("link", name="Clear the search"), "Enter")
    expect(listed(page)).to_have_text(["Paint"])


def test_a_functions_page(page, serve, shop):
    visit(page, site := serve(shop), link_to(CALLER, "function"))
    use(page, page.get_by_text("Take it off the open list"), "Enter")
    use(page, button(page, "Accept"), "Enter")
    assert "accepted =" in clipboard(page)
    use(page, button(page, "Hangs"), "Enter")
    has(page, "measure=count")

    chart = page.locator(".history data-chart")
    use(page, chart, "Home", "ArrowRight", "ArrowRight", "ArrowLeft")
    expect(chart.get_by_role("status")).to_contain_text("2026-04-02")
    use(page, chart, "+")
    has(page, "range=2026-04-01..2026-04-06")
    use(page, chart, "End", "-", "Enter")
    expect(panel(page, "On 2026-04-06")).to_be_visible()
    expect(chart).to_be_focused()
    assert "range=" not in page.url
    use(page, page.get_by_label("Verdict since"), "Home")
    expect(panel(page, "Verdict")).to_contain_text("1.3")
    use(page, page.get_by_label("Tag, filed as"), "ControlOrMeta+a", *"render")
    expect(panel(page, "Bug")).to_contain_text("It would tag 0% of this")
    use(page, page.get_by_role("link", name="File a bug"))
    expect(page.locator(":focus")).to_have_attribute("href", re.compile("tag%3Drender"))

    visit(page, site, link_to(HELPER))
    use(page, button(page, "With its callees"), "Enter")
    has(page, "#/function?")
    use(page, page.get_by_label("Show noise and inline frames"), "Space")
    has(page, "frames=all")
    use(page, panel(page, "Variants").get_by_role("checkbox").last, "Space")
    expect(button(page, "Copy stack")).to_have_count(3)


def test_a_flame_graph(page, serve, shop):
    visit(page, serve(shop), "flame")
    frames = page.locator(".flame button")
    use(page, frames.first, "ArrowDown", "ArrowDown", "ArrowRight", "ArrowLeft", "ArrowDown", "ArrowUp", "Enter")
    expect(page.locator(":focus")).to_have_text(CALLER)
    has(page, "zoom=")
    use(page, button(page, "Bottom-up"), "Enter")
    expect(frames.nth(1)).to_have_text(HELPER)
    use(page, frames.first, "ArrowDown", "Enter")
    use(page, page.locator(".caption a"), "Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text(HELPER)


def test_compare(page, serve, shop):
    visit(page, serve(shop), "compare")
    command = page.locator(".footnote code")
    use(page, button(page, "Last two days"), "Enter")
    expect(command).to_contain_text("diff 2026-04-17 2026-04-18")
    # A date has three stops, and from the left Tab comes to its month.
    use(page, page.get_by_label("Before is"))
    use(page, page.get_by_label("Before, first"), *"0415", "Enter")
    expect(command).to_contain_text("diff 2026-04-15..2026-04-17 2026-04-18")
    for side in ("Before", "After"):
        use(page, page.get_by_label(f"{side} is"), "ArrowDown")
    use(page, button(page, "Compare"), "Enter")
    expect(command).to_contain_text("diff region=us region=eu")
