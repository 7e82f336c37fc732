import datetime as dt
import re
import signal
import subprocess
from functools import partial
from urllib.parse import urlsplit

import httpx
import pytest

from hang_assets.dashboard.server import serving
from hang_assets.errors import UsageError
from hang_assets.queries.site_answers import answer_question
from hang_assets.queries.verdict import verdict
from tests.support.pings import hang, ping
from tests.support.sites import publish
from tests.support.stores import COMMAND, command, open_dataset


def test_serve_gives_the_site_and_nothing_else(tmp_path):
    out = publish(tmp_path, [ping(hang("Save"))]).workspace.store.root
    with subprocess.Popen(
        [*COMMAND, "serve", "--out", out, "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
            with httpx.Client(base_url=address, trust_env=False) as client:
                assert "<title>Hang Assets</title>" in client.get("").text
                assert client.get("app/main.js").headers["content-type"] == "text/javascript"
                assert client.get("dashboard/datasets.json").json() == ["firefox"]
                for path in ("dashboard/", "%2e%2e/warehouse/settings.json"):
                    assert client.get(path).status_code == 404
        finally:
            server.send_signal(signal.SIGTERM)
        assert (server.wait(), server.stderr.read()) == (0, "")


def test_serve_says_what_to_do_without_a_site(tmp_path):
    out = open_dataset(tmp_path).workspace.store.root
    assert "has not been published. Run: hang-assets run" in command("serve", "--out", out, status=2).stderr


def test_a_port_that_is_taken(tmp_path):
    with serving(tmp_path, "127.0.0.1", 0) as address, pytest.raises(UsageError, match="Try another --port"):
        serving(tmp_path, "127.0.0.1", urlsplit(address).port).__enter__()


@pytest.fixture
def client(tmp_path):
    (tmp_path / "index.html").write_text("private")
    with serving(tmp_path, "127.0.0.1", 0) as address, httpx.Client(base_url=address, trust_env=False) as client:
        yield client


def test_on_loopback_only_local_names_are_answered(client):
    for host in ("localhost:8000", "LOCALHOST.", "127.0.0.1", "[::1]:9000", "hangs.localhost"):
        assert client.get("", headers={"Host": host}).text == "private"
    for host in ("example.test", "localhost.example.test:8000", "127.0.0.1.example.test", "[", ""):
        answer = client.get("", headers={"Host": host})
        assert answer.status_code == 421 and "private" not in answer.text
    assert client.head("", headers={"Host": "example.test"}).status_code == 421


def test_text_is_compressed_for_those_who_accept_it_and_sent_once(client, tmp_path):
    (tmp_path / "main.js").write_text(text := "show();\n" * 1000)
    packed, plain = (client.get("main.js", headers={"Accept-Encoding": accepted}) for accepted in ("gzip, br", ""))
    assert packed.text == plain.text == text
    assert packed.num_bytes_downloaded < 100 and plain.num_bytes_downloaded == len(text)
    known = {"If-None-Match": packed.headers["ETag"]}
    assert client.get("main.js", headers=known).status_code == 304
    (tmp_path / "main.js").write_text("newer")
    assert client.get("main.js", headers=known).text == "newer"


def test_the_page_can_ask_what_the_commands_say_and_nothing_more(tmp_path):
    days = [ping(hang("Run", "Save", ms=300), date=f"2026-04-0{day}") for day in range(1, 7)]
    dataset = publish(tmp_path, days)
    answer = partial(answer_question, dataset.workspace)
    with (
        serving(dataset.workspace.store.site, "127.0.0.1", 0, answer) as address,
        httpx.Client(base_url=f"{address}dashboard/", trust_env=False) as client,
    ):

        def ask(command, **query):
            return client.get(f"answers/{command}", params={"dataset": "firefox", "thread": "Gecko"} | query).json()

        assert "Hang-Assets-Answers" in client.get("datasets.json").headers
        expected = verdict(dataset, "Run", dt.date(2026, 4, 4), "Gecko")
        assert ask("verdict", function="Run", since="2026-04-04")["answer"]["text"] == expected.text
        assert ask("diff", a="2026-04-01..2026-04-03", b="2026-04-04..2026-04-06")["answer"]["changes"] == []
        refused = [
            ask("verdict", function="Missing", since="2026-04-04"),
            ask("verdict", function="Run"),
            ask("diff", a=str(tmp_path), b="2026-04-04"),
            ask("diff", a="2026-04-01", b="2026-04-04", dataset="other"),
            ask("forget"),
        ]
        assert all(own["refusal"] and str(tmp_path / "out") not in own["refusal"] for own in refused)
        assert "date" in refused[2]["refusal"]


def test_a_path_that_no_file_can_have_prints_nothing(client, capfd):
    paths = ("%00", "app/%00.js", "%ed%a0%80", "%ff", "a" * 5000)
    assert [client.get(path).status_code for path in paths] == [400, 400, 400, 404, 404]
    assert capfd.readouterr().err == ""
