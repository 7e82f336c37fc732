"""Random filters and searches, each checked against a count that is made here from the warehouse's tables."""

import json
import random
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from hang_assets.dashboard.files import day_files
from hang_assets.dashboard.server import serving
from hang_assets.history.known_bugs import KnownBug
from hang_assets.pipeline.daily.processing import threads
from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.storage.files import write_json
from hang_assets.warehouse import tables
from hang_assets.warehouse.history import History
from tests.support.pages import download, downloaded_rows, link_to, panel, plotted, settle, visit
from tests.support.pings import DATE, hang, ping, write_pings
from tests.support.stores import DAY, build_days

pytestmark = pytest.mark.browser

LOCK = "mozilla::detail::MutexImpl::lock()"
NAMES = [f"{area}::{name}" for area in ("dom", "net", "gfx") for name in ("ReadFile", "Read", "Parse", "Flush", "Run")]
CHOICES = {
    "label.platform": ["Linux", "Windows", "linux"],
    "label.region": ["eu", "us"],
    "annotation": ["busy=true", "tab=1", "tab=2"],
    "q": ["readfile", " READ ", "net::", "mutex", "gfx::Run", "nothing"],
    "bug": ["any", "none", "1", "2"],
    "area": ["dom", "net"],
}
TAGS = {"1": "net::Parse", "2": "Flush"}


class Hang(NamedTuple):
    stack: list[str]
    labels: dict[str, str]
    annotations: set[str]
    ms: float
    client: int

    @property
    def hotspot(self):
        return [name for name in self.stack if name != LOCK][-1]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("filters"), random.Random(17)

    def one_hang(names):
        stack = rng.choices(names, k=rng.randint(1, 5)) + ([LOCK] if rng.random() < 0.2 else [])
        annotations = rng.sample([["busy", "true"], ["tab", rng.choice("12")]], rng.randint(0, 2))
        return hang(*stack, ms=rng.randint(130, 2000), annotations=annotations)

    for region in ("eu", "us"):
        pings = [
            ping(*(one_hang(names) for _ in range(3)), os=os, client=rng.randrange(25) * 2 + (os == "Linux"))
            for os, names, count in (("Windows", NAMES, 40), ("Linux", NAMES[3:], 8))
            for _ in range(count)
        ]
        write_pings(folder / "pings" / f"region={region}" / "pings.jsonl", pings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(threads, "PIECE_BYTES", 3000)
        dataset = build_days(folder)
    assert len(History(dataset).pieces(DAY, "Gecko")) > 2
    write_json(dataset.store.bugs_file, [KnownBug(id=id, tags=[tag]) for id, tag in TAGS.items()])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(day_files, "TEXTS_PER_BLOCK", 4)
        publish_site(dataset)
    return dataset


@pytest.fixture(scope="module")
def site(dataset):
    with serving(dataset.workspace.store.site, "127.0.0.1", 0) as address:
        yield address


@pytest.fixture(scope="module")
def hangs(dataset):
    functions, signatures, rows = (
        History(dataset).table(DAY, "Gecko", table).to_pylist()
        for table in (tables.FUNCTIONS, tables.SIGNATURES, tables.HANGS)
    )
    return [
        Hang(
            [functions[function]["name"] for function in signatures[row["signature"]]["functions"]],
            json.loads(row["labels"]),
            {"=".join(pair) for pair in json.loads(row["annotations"])},
            row["weight"] / 1000,
            row["client"],
        )
        for row in rows
    ]


def passes(one, name, value):
    bugs = {id for id, tag in TAGS.items() if any(tag in frame for frame in one.stack)}
    if name.startswith("label."):
        return one.labels[name.removeprefix("label.")].lower() == value.lower()
    return {
        "annotation": value in one.annotations,
        "q": any(value.strip().lower() in frame.lower() for frame in one.stack),
        "bug": value in bugs or value == ("any" if bugs else "none"),
        "area": one.hotspot.startswith(f"{value}::"),
    }[name]


def draw_filters(rng, names=CHOICES):
    return {name: rng.choice(CHOICES[name]) for name in names if rng.random() < 0.4}


def chosen(hangs, filters):
    return [one for one in hangs if all(passes(one, *own) for own in filters.items())]


def show(page, site, fragment):
    """Change the address as a link does, without loading the page again."""
    page.evaluate("document.querySelector('main').ariaBusy = 'true'")
    page.goto(f"{site}#/{fragment}")
    settle(page)


def test_each_list_has_the_rows_and_totals_of_its_filters(page, site, hangs):
    rng, lists, counted_clients = random.Random(1), 0, 0
    visit(page, site)
    for turn in range(40):
        filters = draw_filters(rng)
        show(page, site, f"hotspots?turn={turn}&{urlencode(filters)}")
        expected = defaultdict(list)
        for one in chosen(hangs, filters):
            expected[one.hotspot].append(one)
        if not expected:
            expect(panel(page, "No hotspot matches")).to_be_visible()
            continue
        rows = {row["function"]: row for row in downloaded_rows(page)}
        assert {name: (float(row["total_ms"]), int(row["count"])) for name, row in rows.items()} == {
            name: (sum(one.ms for one in own), len(own)) for name, own in expected.items()
        }, filters
        for name in (name for name, row in rows.items() if row["clients"]):
            assert int(rows[name]["clients"]) == len({one.client for one in expected[name]}), filters
            counted_clients += 1

        total = sum(one.ms for own in expected.values() for one in own)
        thread = chosen(hangs, {name: value for name, value in filters.items() if name not in ("q", "bug", "area")})
        heaviest = max(sum(one.ms for one in own) for own in expected.values())
        assert percent_in(page.locator("td[data-title=Share]").first) == about(heaviest / sum(one.ms for one in thread))
        if locked := sum(one.ms for own in expected.values() for one in own if one.stack[-1] == LOCK):
            assert percent_in(panel(page, "By mechanism").locator("li:has-text('lock') b")) == about(locked / total)
        if filters.get("q") == "gfx::Run":
            expect(panel(page, "Matching functions").locator("li b")).to_have_text("100%")
        lists += 1
    assert lists > 20 and counted_clients > 50


def percent_in(element):
    return float(element.inner_text().removesuffix("%")) / 100


def about(share):
    return pytest.approx(share, abs=0.0051)


def test_a_functions_page_and_the_flame_graph_obey_the_labels(page, site, hangs):
    rng = random.Random(2)
    visit(page, site)
    for turn, name in enumerate(rng.sample(NAMES[3:], 6)):
        filters = draw_filters(rng, ["label.platform", "label.region"])
        thread = chosen(hangs, filters)
        holding = [one for one in thread if name in one.stack]
        total, own = sum(one.ms for one in holding), sum(one.ms for one in holding if one.hotspot == name)
        show(page, site, f"{link_to(name, 'function')}&measure=total&{urlencode(filters)}")
        assert (plotted(page), plotted(page, 1)) == ({DATE: total}, {DATE: own})
        expect(panel(page, f"On {DATE}")).to_contain_text(f"Hangs{len(holding)}")
        for title, step in (("Callers", -1), ("Callees", 1)):
            neighbours = defaultdict(float)
            for one in holding:
                if 0 <= (at := one.stack.index(name) + step) < len(one.stack) and one.stack[at] != LOCK:
                    neighbours[one.stack[at]] += one.ms
            assert boxes_in_row(panel(page, title), 1) == pytest.approx(
                {n: ms / total for n, ms in neighbours.items()}, abs=1e-5
            )

        for direction, end in (("", lambda one: one.stack[0]), ("leaves", lambda one: one.hotspot)):
            show(page, site, f"flame?turn={turn}&from={direction}&q={name}&{urlencode(filters)}")
            matching = chosen(thread, {"q": name})
            shares = defaultdict(float)
            for one in matching:
                shares[end(one)] += one.ms / sum(other.ms for other in matching)
            assert boxes_in_row(page, 1) == pytest.approx({n: s for n, s in shares.items() if s >= 0.003}, abs=1e-5)


def boxes_in_row(place, row):
    boxes = place.locator(".flame button").evaluate_all("all => all.map(b => [b.title, b.style.top, b.style.width])")
    return {title.split(" · ")[0]: float(width[:-1]) / 100 for title, top, width in boxes if top == f"{21 * row}px"}


def test_the_overview_obeys_the_labels_and_a_csv_names_them(page, site, hangs):
    visit(page, site, "overview?platform=linux")
    expect(page.get_by_role("combobox", name="Platform")).to_have_value("Linux")
    linux = chosen(hangs, {"label.platform": "Linux"})
    expect(page.locator(".title .note")).to_contain_text(f"in {len(linux)} hangs")
    page.get_by_role("link", name=f"All {len({one.hotspot for one in linux})}").click()
    page.get_by_role("searchbox").fill("net::")
    settle(page)
    assert download(page).suggested_filename == f"hotspots-firefox-main-{DATE}-platform=Linux-q=net_.csv"
