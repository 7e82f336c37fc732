"""Known bugs, from the settings and from a loopback Bugzilla."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from hang_assets.alerts.conditions import send_alerts
from hang_assets.bugs.watching import read_bugs
from hang_assets.errors import UsageError
from hang_assets.pipeline.rollups.findings import build_findings, check_findings
from hang_assets.queries.verdict import verdict
from hang_assets.warehouse.workspace import open_workspace
from tests.support.stores import build_days
from tests.support.stories import Cause, date_of, from_day, write_story

CAUSES = [
    Cause("Loop > Comes::Back(int)", factor=from_day(6, 0, until=12)),
    Cause("Loop > Stays::Fixed", factor=from_day(6, 0)),
    Cause("Loop > Fixed::Twice", factor=lambda day, platform: day < 4 or 7 <= day < 10),
    Cause("Loop > Still::Open"),
]
SETTINGS = """
[[bugs]]
id = "https://bugzilla.example/show_bug.cgi?id=11"
tags = ["[bhr:Comes::Back(]"]
fixed_in = 2026-04-07
[[bugs]]
id = 12
tags = ["Stays::Fix"]
fixed_in = "20260407"
[[bugs]]
id = "PERF-13"
tags = ["Still::Open", "still::open", ""]
[[bugs]]
id = "14"
tags = ["::Twice"]
fixed_in = 2026-04-05
[[bugs]]
id = 15
tags = ["Stays::Fxied"]
fixed_in = 2026-04-07
"""


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bugs")
    write_story(folder, CAUSES, range(16))
    return build_days(folder).workspace.store.root


def with_settings(store, tmp_path, text):
    (tmp_path / "hang-assets.toml").write_text(text)
    return open_workspace(store, tmp_path / "hang-assets.toml").dataset()


def test_fixed_bugs_stay_watched(store, tmp_path):
    dataset = with_settings(store, tmp_path, SETTINGS)
    regressions = [f for f in build_findings(dataset) if f.kind == "regression"]
    assert [(f.bug, f.pattern, f.function, f.onset, f.recovered) for f in regressions] == [
        ("11", "returned", "Comes::Back", date_of(12), None),
        ("14", "returned", "Fixed::Twice", date_of(7), date_of(10)),
    ]
    assert [(bug.id, bug.verdict and bug.verdict.verdict, bug.dead_tags) for bug in read_bugs(dataset)] == [
        ("11", "unchanged", []),
        ("12", "fixed", []),
        ("PERF-13", None, ["still::open"]),
        ("14", "fixed", []),
        ("15", None, ["Stays::Fxied"]),
    ]
    assert [bug.id for bug in read_bugs(dataset) if bug.returned] == ["11"]
    with pytest.raises(UsageError) as mistyped:
        verdict(dataset, "15")
    assert read_bugs(dataset)[-1].error == str(mistyped.value)
    assert "bug PERF-13's tag 'still::open' matches no function" in check_findings(dataset)[1].summary
    assert [verdict(dataset, subject).verdict for subject in ("12", "Bug 12", "#12")] == ["fixed"] * 3
    assert verdict(dataset, "PERF-13", date_of(8)).verdict == "unchanged"

    alerts = [event for event in send_alerts(dataset, unattended=False) if event.kind == "regression"]
    assert [(event.name, "Bug 11" in event.detail) for event in alerts] == [("Comes::Back", True)]
    build_findings(dataset)
    assert not send_alerts(dataset, unattended=False)


@contextmanager
def bugzilla(bugs, answer):
    """It caps a page at two bugs, as a server's `max_search_results` would. `answer` overrides status and body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            url = urlsplit(self.path)
            query = dict(parse_qsl(url.query))
            found = [bug for bug in bugs if query["whiteboard"] in bug["whiteboard"]][int(query["offset"]) :][:2]
            status, body = answer or (200 if url.path == "/rest/bug" else 404, json.dumps({"bugs": found}))
            self.send_response(status if self.headers["User-Agent"] == "hang-assets" else 403)
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_bugzilla_gives_closed_bugs_too_and_may_be_down(store, tmp_path):
    fixed = {"status": "RESOLVED", "resolution": "FIXED", "cf_last_resolved": "2026-04-06T21:10:00Z"}
    bugs = [
        {"id": 1, "summary": "open", "status": "NEW", "whiteboard": "[perf] [bhr:Still::][bhr:][bhr:Open]"},
        {"id": 2, "summary": "no tag", "status": "NEW", "whiteboard": "[bhr:]"},
        {"id": 3, "summary": "fixed", "whiteboard": "[bhr:Stays::Fixed]", **fixed},
        {"id": 4, "summary": "old", "status": "RESOLVED", "resolution": "WONTFIX", "whiteboard": "[bhr:Long::Gone]"},
    ]
    expected = [("1", ["Still::", "Open"], None), ("3", ["Stays::Fixed"], date_of(6)), ("4", ["Long::Gone"], None)]

    def outcome():
        build_findings(dataset)
        assert [(bug.id, bug.tags, bug.fixed_in) for bug in read_bugs(dataset)] == expected
        return check_findings(dataset)[1]

    answer = []
    with bugzilla(bugs, answer) as url:
        dataset = with_settings(store, tmp_path, f'bugzilla_url = "{url}?api_key=secret"')
        assert outcome().passed
        assert verdict(dataset, "3").verdict == "fixed"
        for answer[:], cause in [((503, ""), "503"), ((200, "<html>"), "not a list"), ((200, '{"error": 1}'), "list")]:
            assert cause in outcome().summary
    assert "cannot be reached" in outcome().summary
    assert "secret" not in outcome().summary
