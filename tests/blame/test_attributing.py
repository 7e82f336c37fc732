"""From a stored finding to its commit, owners and links, with and without a clone."""

import datetime as dt
import json
import random
import shutil

import pytest

from hang_assets.blame.attributing import attribute_findings, code_state
from hang_assets.blame.links import links_with_code
from hang_assets.history.finding import Finding
from hang_assets.history.reporting.attribution import Bounds, Component
from hang_assets.planning.rollups import findings_are_current, recorded_rollup
from hang_assets.stacks.naming import hotspot_name
from hang_assets.warehouse.history import History
from tests.support.pings import XUL, hang, ping, write_pings, write_symbols
from tests.support.repositories import Clone
from tests.support.stores import build_days, open_dataset
from tests.support.stories import date_of

SOURCE = "def serve():\n    page()\n\n\ndef page():\n    render()\n\n\ndef render():\n    draw()\n"


def at(day, hour):
    return dt.datetime.combine(date_of(day), dt.time(hour), dt.UTC)


def write_profiles(folder, with_releases):
    for day in range(2):
        label = f"release=v{day}" if with_releases else ""
        (own := folder / "profiles" / str(date_of(day)) / label).mkdir(parents=True)
        serve, page = "serve (/srv/shop/app.py:2)", "page (/srv/shop/app.py:6)"
        (own / "a.folded").write_text(f"{serve} 900\n{serve};{page};render (/srv/shop/app.py:10) {100 + 200 * day}\n")
    return build_days(folder, "shop", profiles=[str(folder / "profiles")], repository=str(folder / "clone"))


@pytest.fixture
def clone(tmp_path):
    clone = Clone(tmp_path / "clone")
    clone.git.remotes.create("origin", "https://user:secret@github.com/acme/shop.git")
    # Any of these programs would leave a file in the clone, which a test compares byte for byte.
    for key in ("core.fsmonitor", "diff.external", "diff.own.textconv", "filter.own.smudge", "core.pager"):
        clone.git.config[key] = f"touch {clone.folder / key}"
    clone.commit({".gitattributes": "* diff=own filter=own\n"}, when=at(-2, 9))
    clone.commit({"api/shop/app.py": SOURCE, ".github/CODEOWNERS": "/api/ @acme/api\n"}, tag="v0", when=at(-1, 9))
    clone.cause = clone.commit({"api/shop/app.py": ("draw()", "draw(all)")}, "Draw it all", when=at(0, 20))
    clone.commit({"api/shop/app.py": ("    page()", "    log()\n    page()")}, tag="v1", when=at(1, 9))
    return clone


def attributed(dataset, function=None, **fields):
    history = History(dataset)
    if not function:
        names = history.profile(date_of(1), "main").functions.names.to_pylist()
        function = next(hotspot_name(name) for name in names if name.startswith("render"))
    dates = {"last_good": date_of(0), "onset": date_of(1), "raised": date_of(1)} | fields
    finding = Finding(
        id="1", kind="regression", pattern="step", thread=next(iter(history.threads)), function=function, **dates
    )
    attribute_findings(history, [finding])
    return finding


def test_a_finding_gets_its_commit_owners_and_links_and_keeps_them_when_the_clone_goes(tmp_path, clone):
    dataset = write_profiles(tmp_path, with_releases=True)
    before = {path: path.read_bytes() for path in clone.folder.rglob("*") if path.is_file()}
    finding, home = attributed(dataset, releases=Bounds("v0", "v1")), "https://github.com/acme/shop"
    assert [(one.commit, one.summary, one.url) for one in finding.suspects] == [
        (clone.cause, "Draw it all", f"{home}/commit/{clone.cause}")
    ]
    assert (finding.file, finding.line, finding.owners) == ("api/shop/app.py", 10, ["@acme/api"])
    assert finding.source_url == f"{home}/blob/{clone.head}/api/shop/app.py#L10"
    assert (finding.commits.count, finding.commits.approximate) == (2, False)
    assert links_with_code(dataset).source == f"{home}/blob/{clone.head}/{{file}}#L{{line}}"
    assert {path: path.read_bytes() for path in clone.folder.rglob("*") if path.is_file()} == before
    assert b"secret" not in dataset.store.suspects_file.read_bytes()

    shutil.rmtree(clone.folder)
    assert attributed(dataset, releases=Bounds("v0", "v1")) == finding
    assert "cannot be opened" in attributed(dataset, releases=Bounds("v0", "v2")).commits.note


def test_without_releases_the_range_is_that_of_the_dates(tmp_path, clone):
    finding = attributed(write_profiles(tmp_path, with_releases=False))
    assert [one.commit for one in finding.suspects] == [clone.cause]
    assert finding.commits.approximate
    assert "approximate" in finding.commits.note


def test_a_range_that_cannot_be_searched_gives_its_reason_and_still_the_owners(tmp_path, clone):
    dataset = write_profiles(tmp_path, with_releases=True)
    missing = attributed(dataset, releases=Bounds("v0", "--output=x"))
    assert (missing.suspects, missing.owners) == ([], ["@acme/api"])
    assert "no tag or commit for the release '--output=x'" in missing.commits.note
    assert "No new release" in attributed(dataset).commits.note
    blob = str(clone.git[clone.cause].tree["api/shop/app.py"].id)
    (clone.folder / ".git" / "objects" / blob[:2] / blob[2:]).unlink()
    assert "partial or damaged" in attributed(dataset, releases=Bounds("v0", "v1")).commits.note


def test_firefox_needs_no_clone_for_a_push_range_a_source_line_and_a_component(tmp_path):
    rng, pings, repository = random.Random(1), [], "hg.mozilla.org/mozilla-central"
    builds = [f"{date_of(day):%Y%m%d}{hour}0000" for day in range(4) for hour in ("09", "21")]
    for number, build in enumerate(builds):
        module = [XUL[0], f"{number}{XUL[1][1:]}"]
        records = [
            f"FILE 0 hg:{repository}:dom/base/Paint.cpp:{str(number) * 12}",
            "FUNC 10 10 0 Paint()",
            "10 10 42 0",
        ]
        write_symbols(tmp_path / "symbols", *records, module=module)
        for client in range(60):
            slow = [hang("Loop", 0x14)] if rng.random() < (0.9 if number >= 3 else 0.1) else []
            pings.append(ping(hang("Loop", "Other"), *slow, date=date_of(number // 2), client=client, modules=[module]))
            pings[-1]["client_info"]["app_build"] = build
    write_pings(tmp_path / "pings" / "all.jsonl", pings)
    paths = {"dom": {"base": {"Paint.cpp": 7}}}
    (tmp_path / "components.json").write_text(json.dumps({"components": {"7": ["Core", "DOM"]}, "paths": paths}))
    dataset = build_days(tmp_path, components=str(tmp_path / "components.json"))

    finding = attributed(dataset, "Paint", last_good=date_of(1), onset=date_of(2))
    assert finding.builds == Bounds(builds[2], builds[3])
    assert finding.commits.url == f"https://{repository}/pushloghtml?fromchange={'2' * 12}&tochange={'3' * 12}"
    assert finding.source_url == f"https://{repository}/file/{'3' * 12}/dom/base/Paint.cpp#l42"
    assert finding.component == Component("Core", "DOM")
    (tmp_path / "components.json").write_text("{")
    assert attributed(open_dataset(tmp_path), "Paint", last_good=date_of(1), onset=date_of(2)).component is None


def test_a_fetch_renews_the_findings_without_casting_doubt_on_them(tmp_path, clone):
    dataset = write_profiles(tmp_path, with_releases=True)
    with recorded_rollup(dataset, "findings"):
        before = code_state(dataset)
    clone.commit({}, tag="v2")
    assert code_state(dataset) != before
    assert findings_are_current(dataset)
