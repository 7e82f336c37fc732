"""The command, as a process, on a real Dagster instance."""

import json
import shlex
from pathlib import Path

import dagster as dg
import duckdb
import pytest

from tests.support.pings import hang, ping, uuid, write_pings, write_symbols
from tests.support.stores import command

HOSTILE = "[red]\x1b[2J"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    pings = [
        ping(hang("a", 1), hang("b", 1), hang(HOSTILE, ms=300), hang(ms=5), client=77),
        ping(hang(1), date="2026-04-03"),
    ]
    write_pings(folder / "pings/a.jsonl", [*pings, json.dumps(pings[0]).encode()[:-9]])
    (folder / "pings/notes.txt").write_text("no pings here\n")
    write_symbols(folder / "symbols", "FUNC 0 10 0 Work(int)")
    first = command("run", "--pings", "pings", "--symbols", "symbols", status=2, cwd=folder)
    assert "notes.txt: it has content but no pings" in first.stderr
    assert "Quarantined 1 line" in first.stderr
    (folder / "pings/notes.txt").unlink()
    return folder


def listed(folder, *arguments):
    return json.loads(command(*arguments, "--json", "--out", folder / "hang-data").stdout)


def test_status(folder):
    first, second = listed(folder, "status")
    assert (first["date"], second["date"], first["state"]) == ("2026-04-01", "2026-04-03", "published")
    assert (first["pings"], first["hangs"], first["total"]) == (1, 3, 700)
    assert (first["rejected"], first["quarantined"]) == ({"too_short": 1}, {"not_json": 1})
    assert [check["name"] for check in first["checks"] if not check["passed"]] == ["rejected_share"]


def test_top_prints_names_as_text(folder):
    assert [(row["function"], row["total"]) for row in listed(folder, "top", "--date", "20260401")] == [
        ("Work", 400),
        (HOSTILE, 300),
    ]
    assert "[red]\ufffd[2J" in command("top", "--date", "2026-04-01", cwd=folder).stdout
    assert "has not been built" in command("top", "--date", "2026-04-02", status=2, cwd=folder).stderr


def test_a_second_run_needs_only_the_store_and_does_nothing(folder):
    assert "0 days built, 2 up to date" in command("run", "--out", folder / "hang-data").stderr
    with dg.DagsterInstance.from_config(str(folder / "hang-data/dagster")) as instance:
        key = dg.AssetKey(["firefox", "dashboard_artifacts"])
        assert instance.get_materialized_partitions(key) == {"2026-04-01", "2026-04-03"}
        assert len(instance.fetch_materializations(key, limit=9).records) == 2
        assert not instance.telemetry_enabled


def test_no_client_id_is_stored_anywhere(folder):
    files = [path for path in (folder / "hang-data").rglob("*") if path.is_file()]
    assert [path for path in files if uuid(77).encode() in path.read_bytes()] == []


def test_export_and_convert(folder):
    folded = command("export", "--to", "folded", "--date", "20260401", "--hotspot", "Work(int)", cwd=folder).stdout
    assert sorted(line.split(";")[0] + line[-7:] for line in folded.splitlines()) == ["a 200000", "b 200000"]
    (folder / "day.folded").write_text(folded)
    command("convert", "day.folded", "--to", "tree", "--measure", "time", "-o", "tree.txt", cwd=folder)
    assert "400" in (folder / "tree.txt").read_text()


def test_the_documented_query(folder, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/warehouse.md").read_text()
    monkeypatch.chdir(folder)
    answers = [duckdb.sql(block.partition("```")[0]).fetchall() for block in page.split("```sql")[1:]]
    assert [answer[0][-2:] for answer in answers] == [("Work", 0.4), ("10.0", 4)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--date", "1.4.2026"], "not a date"),
        (["run", "--to", "2026-04-01"], "--to needs a --date"),
        (["run", "--pings", ".", "--rules", "chrome"], "no rules named 'chrome'"),
        (["status"], "holds no data"),
    ],
)
def test_bad_usage(tmp_path, arguments, message):
    assert message in command(*arguments, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_suggested_command_can_be_pasted(tmp_path):
    out = tmp_path / "it's $mine"
    write_pings(tmp_path / "pings" / "a.jsonl", [ping(hang("Work"))])
    (tmp_path / "2026-04-01.folded").write_text("main;serve 3\n")
    command("run", "--pings", tmp_path / "pings", "--out", out)
    command("run", "--profiles", tmp_path / "2026-04-01.folded", "--dataset", "server", "--out", out)
    error = command("export", "--to", "tree", "--hotspot", "nothing", "--dataset", "server", "--out", out, status=2)
    program, *arguments = shlex.split(error.stderr.partition("See: ")[2])
    assert program == "hang-assets"
    assert "serve" in command(*arguments).stdout
