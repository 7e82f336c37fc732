"""Time the dashboard of a built store, in Chromium, on loopback.

    .venv/bin/python benchmarks/page.py --out hang-data

The browser's cache is off. Times are the page's own, from the user's action to the frame that shows its
result. Sizes are of what `serve` sent for it, headers included. Nothing is worked out on demand, as on a static host.
"""

import argparse
import shutil
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from hang_assets.dashboard.server import serving
from hang_assets.errors import HangAssetsError
from hang_assets.pipeline.rollups.dashboard_site import published_site
from hang_assets.warehouse.workspace import open_workspace

QUIET_FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
WEEK = 7
GLANCE_MS = 1000
"""This long passes between a screen and the next action."""
REACH_MS = 300
"""This long passes between a click in the search box and the first key."""
COMMONEST_LETTER = "e"
"""It matches nearly every function, so no search has more to do."""

# shown(selector) gives the time of the first frame that has such an element.
STOPWATCH = """
window.shown = async (selector) => {
  do await new Promise(requestAnimationFrame);
  while (!document.querySelector(selector));
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now();
};
performance.setResourceTimingBufferSize(10000);
window.firstScreen = shown("main:not([aria-busy]) tbody tr");
"""
CLICK = """async ([link, selectors]) => {
  const started = performance.now();
  document.querySelector(link).click();
  return (await Promise.all(selectors.map(shown))).map((time) => time - started);
}"""
OPEN = """async ([fragment, selector]) => {
  const started = performance.now();
  location.hash = fragment;
  return (await shown(selector)) - started;
}"""
DATES = "import('./app/data/site.js').then((module) => module.loadSite()).then((site) => [...site.known.keys()])"
WHOLE_FUNCTION = "main:has(.flame):has(.history svg)"
WHOLE_COMPARISON = "main:has(.flame button):not(:has([aria-busy]))"
TYPE = """async (text) => {
  const started = performance.now();
  Object.assign(document.getElementById("search"), { value: text }).dispatchEvent(new Event("input"));
  return (await shown("main:not(:has([aria-busy]))")) - started;
}"""
# It counts what arrived since it was last asked, or since the page was loaded.
BYTES_SENT = """() => {
  const entries = performance.getEntriesByType("resource");
  if (!window.wasCounted) entries.push(...performance.getEntriesByType("navigation"));
  window.wasCounted = true;
  performance.clearResourceTimings();
  return entries.reduce((sum, entry) => sum + entry.transferSize, 0);
}"""

Timing = tuple[str, float]


def timings(page: Page, address: str) -> Iterator[Timing]:
    page.add_init_script(STOPWATCH)
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    session.send("Network.setCacheDisabled", {"cacheDisabled": True})
    page.goto(address)
    yield "first screen", page.evaluate("firstScreen")

    page.wait_for_timeout(GLANCE_MS)
    heaviest = '[aria-label="Heaviest hotspots"] tbody a'
    name = page.locator(heaviest).first.inner_text()
    yield "heaviest hotspot, whole", page.evaluate(CLICK, [heaviest, [WHOLE_FUNCTION]])[0]

    page.wait_for_timeout(GLANCE_MS)
    callers = page.get_by_role("region", name="Callers", exact=True)
    callers.get_by_role("button").nth(1).focus()
    caller = page.evaluate("new URLSearchParams(document.querySelector('.caption a').hash.split('?')[1]).get('id')")
    lightest = '[aria-label="Heaviest hotspots"] tbody tr:last-child a'
    page.go_back()
    page.wait_for_timeout(GLANCE_MS)
    yield "next hotspot, whole", page.evaluate(CLICK, [lightest, [WHOLE_FUNCTION]])[0]

    # A store of one day is compared with itself, which takes as long as two days do.
    dates = sorted(page.evaluate(DATES))
    steps = [
        ("its caller, cold", f"#/function?id={caller}", WHOLE_FUNCTION),
        ("flame graph, cold", "#/flame", ".flame button"),
        ("two days compared, cold", f"#/compare?a={dates[-2:][0]}&b={dates[-1]}", WHOLE_COMPARISON),
    ]
    if len(dates) >= 2 * WEEK:
        weeks = f"a={dates[-2 * WEEK]}..{dates[-WEEK - 1]}&b={dates[-WEEK]}..{dates[-1]}"
        steps.append(("two weeks compared, cold", f"#/compare?{weeks}", WHOLE_COMPARISON))
    for step, fragment, selector in steps:
        page.goto("about:blank")
        page.goto(address)
        page.evaluate("firstScreen")
        page.evaluate(BYTES_SENT)
        yield step, page.evaluate(OPEN, [fragment, selector])

    # Loaded again, so that the search gains nothing from what the hotspot parsed.
    page.goto("about:blank")
    page.goto(address)
    page.evaluate("firstScreen")
    page.evaluate(BYTES_SENT)
    yield "list of hotspots", page.evaluate(CLICK, ["#tab-hotspots", ["#search"]])[0]
    page.wait_for_timeout(GLANCE_MS)
    page.locator("#search").focus()
    page.wait_for_timeout(REACH_MS)
    yield "first search", page.evaluate(TYPE, COMMONEST_LETTER)
    yield "slowest later key", max(page.evaluate(TYPE, name[-length:]) for length in range(1, 13))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, required=True, help="a store that `hang-assets run` has built")
    parser.add_argument("--rounds", type=int, default=5, help="(default: 5)")
    options = parser.parse_args()
    program = shutil.which("chromium") or shutil.which("chromium-browser") or sys.exit("This needs chromium on PATH.")
    try:
        site = published_site(open_workspace(options.out))
    except HangAssetsError as error:
        sys.exit(str(error))

    times: dict[str, list[float]] = defaultdict(list)
    fetched: dict[str, int] = {}
    with serving(site, "127.0.0.1", 0) as address, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET_FLAGS)
        for _ in range(options.rounds):
            with browser.new_page(viewport={"width": 1440, "height": 900}) as page:
                for step, ms in timings(page, address):
                    times[step].append(ms)
                    fetched[step] = page.evaluate(BYTES_SENT)

    print(f"{'':<26}{'median':>9}{'best':>9}{'worst':>9}{'fetched':>12}")
    for step, all_ms in times.items():
        size = fetched[step]
        figures = "".join(f"{pick(all_ms):>6.0f} ms" for pick in (statistics.median, min, max))
        print(f"{step:<26}{figures}{f'{size / 1000:,.0f} kB' if size else '':>12}")


if __name__ == "__main__":
    main()
