import datetime as dt
import json

import pytest

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.profile import Frame
from tests.sources.profilers.firefox_files import IDLE, NATIVE, PARSE, gecko, processed
from tests.sources.profilers.profile_files import fixture, read, stack_weights, total

PARSING = "(root);load;parse"


def read_json(document, measure=None, **options):
    return read(json.dumps(document), measure, **options)


@pytest.mark.parametrize("document", [gecko(), {"profile": gecko()}, processed(41), processed(58)])
def test_every_layout_gives_the_same_profile(document):
    profile = read_json(document)
    assert stack_weights(profile, process="Web Content", thread="GeckoMain") == {
        PARSING: 10_000,
        f"{PARSING};xul.pdb+0x1234": 10_000,
        "(no stack)": 10_000,
    }
    assert profile.frames()[-2:] == [
        Frame("parse", "", "https://a.example/app.js", 3, 14),
        Frame("xul.pdb+0x1234", "xul.pdb", debug_id="ABC0", offset=0x1234),
    ]
    assert profile.measures == ("time", "wall", "samples", "hangs")
    assert (profile.recorded, profile.duration_ms) == (dt.datetime(2026, 4, 1, 12, tzinfo=dt.UTC), 50)
    assert profile.labels == {"platform": "Windows"}
    assert (total(read_json(document, "wall")), total(read_json(document, "samples"))) == (50_000, 5)


@pytest.mark.parametrize(
    ("location", "frame"),
    [
        ("f (resource://loader.js -> file:///my app/a (1).js:3)", Frame("f", "", "file:///my app/a (1).js", 3)),
        ("https://a.example:8000/a.js:1:0", Frame("(root scope)", "", "https://a.example:8000/a.js", 1)),
        ("nsFoo::Bar(int) (in XUL) + 12", Frame("nsFoo::Bar(int)", "XUL")),
        ("main (in app) (main.c:7)", Frame("main", "app", "main.c", 7)),
        ("Evaluate https://a.example/a.js:1", Frame("Evaluate https://a.example/a.js:1")),
        ("0x12", Frame("(unknown)")),
    ],
)
def test_gecko_locations(location, frame):
    assert read_json(gecko([(PARSE, 0)], script=location)).samples[0].stack[-1] == frame


def test_a_real_page_hangs_for_as_long_as_it_worked():
    profile = read(fixture("busy_page.processed.json.gz"), "hangs")
    (hang,) = (sample for sample in profile.samples if ("process", "file:// Content") in sample.annotations)
    assert hang.weight == 619_809  # The page sorts for 400 ms and then parses for 200.
    assert "sortRows" in [frame.name for frame in hang.stack]


def test_an_event_that_waited_behind_a_hang_is_no_hang_itself():
    hang = [(PARSE, time, time - 5) for time in range(10, 310, 10)]
    queued = [(NATIVE, 310, 290), (NATIVE, 320, 300), (IDLE, 330, 0)]
    assert stack_weights(read_json(gecko([(IDLE, 0, 0), *hang, *queued]), "hangs")) == {PARSING: 295_000}


def with_samples(**columns):
    document = processed(41)
    document["threads"][0]["samples"] |= columns
    return document


def test_weights_have_their_types():
    weights = {"weight": [0, 1.5, 0, 2, 0], "threadCPUDelta": [0] * 5}
    assert stack_weights(read_json(with_samples(weightType="tracing-ms", **weights))) == {PARSING: 3500}
    assert read_json(with_samples(weightType="bytes", **weights)).unit == "bytes"


@pytest.mark.parametrize(
    ("document", "measure", "cause"),
    [
        (gecko(version=37) | {"threads": 1}, None, "version 37 of the Firefox Profiler's Gecko format, which is newer"),
        (processed(71), None, "version 71 of the Firefox Profiler's processed format"),
        (gecko([(PARSE, 0)]), "hangs", r"'hangs' \(it has no event delays.*it has: time, wall, samples$"),
        (gecko([(99, 0)]), None, "names a row that is not there"),
        (with_samples(weight=[1]), None, "differ in length"),
        (with_samples(weight=[1, -1, 1, 1, 1]), None, "negative weights"),
    ],
)
def test_refusals_name_their_cause(document, measure, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        read_json(document, measure)


def test_the_engines_labels_have_its_lib():
    libs = {frame.name: frame.lib for frame in read(fixture("busy_page.processed.json.gz")).frames()}
    assert (libs["Array.prototype.sort"], libs["Minor GC"], libs["sortRows"]) == ("spidermonkey", "spidermonkey", "")
