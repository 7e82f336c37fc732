"""Real symbol files give a finding its file, its line and the pushes between two builds."""

import os
from pathlib import Path

import pytest

from hang_assets.blame.attributing import attribute_findings
from hang_assets.history.finding import Finding
from hang_assets.warehouse.history import History
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import build_days
from tests.support.stories import date_of

pytestmark = pytest.mark.conformance

RELEASE = "https://hg.mozilla.org/releases/mozilla-release"
ESR = "https://hg.mozilla.org/releases/mozilla-esr115"
GITHUB = "https://github.com/mozilla-firefox/firefox"


@pytest.mark.parametrize(
    ("module", "offset", "function", "revision", "source", "pushes"),
    [
        (
            "firefox.pdb",
            0x1830,
            "ReadDependentCB",
            "c4fe2b219941",
            RELEASE + "/file/{bad}/xpcom/glue/standalone/nsGlueLinkingWin.cpp#l63",
            RELEASE + "/pushloghtml?fromchange={good}&tochange={bad}",
        ),
        (
            "qipcap64.pdb",
            0x1004,
            "DllMain",
            "1ae4eda3ce5ebde1d0b4a615ebc814ecaf5e751a",
            ESR + "/file/{bad}/toolkit/library/dummydll/dummydll.cpp#l8",
            ESR + "/pushloghtml?fromchange={good}&tochange={bad}",
        ),
        (
            "ssltunnel",
            0x4F83,
            "strtok2",
            "ced8f3c97c2b119aee3c230611bbb6e9c679abb7",
            GITHUB + "/blob/{bad}/testing/mochitest/ssltunnel/ssltunnel.cpp#L99",
            GITHUB + "/compare/{good}...{bad}",
        ),
    ],
)
def test_two_builds(tmp_path, module, offset, function, revision, source, pushes):
    """The earlier build is the real file again, under another debug id and revision.

    Both stand in for libxul, since the rules keep only the entry into any other module.
    """
    (real,) = (Path(os.environ["CONFORMANCE_DATA"]) / "samples" / "symbols" / module).glob("*/*.sym")
    earlier, pings = "0" * len(revision), []
    for day, (debug_id, own) in enumerate([("1" * 33, earlier), (real.parent.name, revision)]):
        (folder := tmp_path / "symbols" / "libxul.so" / debug_id).mkdir(parents=True)
        content = real.read_bytes().replace(revision.encode(), own.encode())
        (folder / "libxul.so.sym").write_bytes(content.replace(real.parent.name.encode(), debug_id.encode()))
        hangs = [hang("Loop", "Other"), *[hang("Loop", offset)] * (1 + 4 * day)]
        pings += [ping(*hangs, date=date_of(day), client=n, modules=[["libxul.so", debug_id]]) for n in range(20)]
    write_pings(tmp_path / "pings" / "all.jsonl", pings)
    dates = {"last_good": date_of(0), "onset": date_of(1), "raised": date_of(1)}
    finding = Finding(kind="regression", pattern="step", thread="Gecko", function=function, **dates)
    attribute_findings(History(build_days(tmp_path)), [finding])
    assert finding.source_url == source.format(bad=revision)
    assert finding.commits.url == pushes.format(good=earlier, bad=revision)
