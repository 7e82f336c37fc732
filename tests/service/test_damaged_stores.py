"""Each kind of file in a warehouse is lost, or cut short, and then a run reads one new file."""

import datetime as dt
import re
import shutil

import pytest

from hang_assets.errors import HangAssetsError
from hang_assets.orchestration.local import runner
from hang_assets.queries.status import dataset_status
from hang_assets.warehouse.workspace import open_workspace
from tests.support.pings import hang, ping, write_pings, write_symbols
from tests.support.stores import DAY, published_bytes

pytestmark = pytest.mark.service

DATES = [DAY + dt.timedelta(days=n) for n in range(3)]
SETTINGS = f"""
pings = "pings"
symbols = "symbols"
rules = "rules.toml"
bugs = [{{ id = 1, tags = "Paint", fixed_in = {DATES[1]} }}]
"""
CANNOT_BE_DERIVED = ("/ingested/", "client.key", "format.json", "settings.json")


def kinds_of_file(warehouse):
    """One file for each path that differs in more than its date or its random name."""
    files = [path for path in sorted(warehouse.rglob("*"), reverse=True) if path.is_file() and path.suffix != ".lock"]
    return {re.sub(r"[0-9a-f]{16}|\d{4}-\d\d-\d\d", "*", str(path)): path for path in files}.values()


def run(out, config=None):
    workspace = open_workspace(out, config, workers=1)
    return workspace.dataset(), runner.run(workspace, ["firefox"])


def dated_files(out):
    return {name: content for name, content in published_bytes(out).items() if re.search(r"\d{8}", name)}


@pytest.mark.parametrize("damage", ["lost", "cut"])
def test_no_day_is_removed_and_what_can_be_derived_is_rebuilt(tmp_path, monkeypatch, damage):
    monkeypatch.delenv("HANG_ASSETS_CLIENT_KEY")
    out, whole = tmp_path / "out", tmp_path / "whole"
    (tmp_path / "hang-assets.toml").write_text(SETTINGS)
    (tmp_path / "rules.toml").write_text('extends = "firefox"')
    write_symbols(tmp_path / "symbols", "FUNC 0 10 0 Paint()")
    pings = [ping(hang("a", 1), hang("b", 1), date=date) for date in DATES[:2]]
    first = write_pings(tmp_path / "pings/a.jsonl", [*pings, b"{"])
    run(out, tmp_path / "hang-assets.toml")
    first.unlink()
    write_pings(tmp_path / "pings/b.jsonl", [ping(hang("a", 1), date=DATES[2])])
    shutil.copytree(out, whole)
    before, files = dated_files(out), list(kinds_of_file(out / "warehouse"))
    assert len(files) > 35

    for file in files:
        shutil.rmtree(out)
        shutil.copytree(whole, out)
        file.unlink() if damage == "lost" else file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
        try:
            dataset, report = run(out)
            errors = report.failures
        except HangAssetsError as error:
            errors = [str(error)]

        assert dated_files(out).items() >= before.items(), file
        assert len(list(out.glob("warehouse/firefox/hotspot_history/build_date=*"))) >= 2, file
        if errors:
            assert any(name in str(file) for name in CANNOT_BE_DERIVED), (file, errors)
            assert "restore" in errors[0].lower(), (file, errors)
        else:
            days = [(day.date, day.state, day.hangs) for day in dataset_status(dataset)]
            assert days == [(date, "published", hangs) for date, hangs in zip(DATES, (2, 2, 1), strict=True)], file
