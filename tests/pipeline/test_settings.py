import datetime as dt
import json

import pytest

from hang_assets.cli.commands.run_flags import requested_workspace
from hang_assets.clock import parse_date
from hang_assets.errors import UsageError
from hang_assets.warehouse.format import prepare_store
from hang_assets.warehouse.paths import Store
from hang_assets.warehouse.workspace import open_workspace


def opened(folder, text, **options):
    (folder / "hang-assets.toml").write_text(text)
    return open_workspace(config=folder / "hang-assets.toml", **options)


def test_paths_are_relative_to_the_file(tmp_path):
    workspace = opened(tmp_path, 'pings = "in"\nsymbols = ["../sym", "https://example.com/"]\nrules = "mine.toml"')
    settings = workspace.dataset().settings
    assert (settings.pings, settings.rules) == ((str(tmp_path / "in"),), str(tmp_path / "mine.toml"))
    assert settings.symbols == (str(tmp_path.parent / "sym"), "https://example.com/")
    assert workspace.store.root == tmp_path / "hang-data"


def test_flags_override_the_file_which_overrides_what_is_remembered(tmp_path):
    opened(
        tmp_path, 'pings = "in"\nprovisional_days = 2', datasets={"firefox": {"rules": "firefox-classic"}}
    ).remember()
    remembered = open_workspace(tmp_path / "hang-data")
    assert (remembered.settings.provisional_days, remembered.dataset().settings.rules) == (2, "firefox-classic")
    edited = opened(tmp_path, 'rules = "firefox"')
    assert (edited.settings.provisional_days, edited.dataset().settings.rules) == (5, "firefox")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("provisonal_days = 3", "unknown key `provisonal_days`. Did you mean `provisional_days`"),
        ('[datasets.a]\nSymbols = "x"', "unknown key `Symbols`.*Did you mean `symbols`"),
        ("[checks]\nmax_rejected_share = 5", "checks.max_rejected_share"),
        ('workers = "many"', "workers"),
        ('[datasets."../x"]\npings = "a"', "dataset's name"),
        ('pings = "a"\n[datasets.firefox]\nsymbols = "b"', "move pings under"),
        ('pings = "a"\nprofiles = "b"', "cannot share a dataset"),
        ('[[bugs]]\nid = 1\ntags = ["a"]\nfixed_in = "1 April 2026"', "'1 April 2026' is not a date"),
        ('[[bugs]]\nid = 1\ntags = ["a"]\nfixed_in = "01/04/2026"', "toml: `fixed_in`: '01/04/2026' is not a date"),
        ('pings = ""', "path is empty"),
        ('bugzilla_url = "bugzilla.mozilla.org"', "write `bugzilla_url` as"),
        ("pings = ", "not valid TOML.*line 1|not valid TOML.*end of document"),
    ],
)
def test_a_fault_is_named(tmp_path, text, message):
    with pytest.raises(UsageError, match=message):
        opened(tmp_path, text)


@pytest.mark.parametrize("spelling", ["2026-04-01", '"2026-04-01"', '"20260401"', "20260401", "2026-04-01T10:00:00Z"])
def test_a_date_in_the_settings(tmp_path, spelling):
    (bug,) = opened(tmp_path, f'[[bugs]]\nid = 1\ntags = ["a"]\nfixed_in = {spelling}').settings.bugs
    assert bug.fixed_in == dt.date(2026, 4, 1)


def test_typed_dates():
    assert {parse_date(text) for text in ("2026-04-01", "20260401", " 2026-4-1 ", "2026/04/01")} == {
        dt.date(2026, 4, 1)
    }
    for text in ("2026-02-30", "2026111", "04/01/2026", ""):
        with pytest.raises(UsageError, match="not a date"):
            parse_date(text)


@pytest.mark.parametrize(
    ("dataset", "flags", "message"),
    [
        (None, {}, "holds no data"),
        (None, {"pings": ["nowhere"]}, "no file or folder .*nowhere"),
        (None, {"pings": ["."], "symbols": ["nowhere"]}, "no file or folder .*nowhere"),
        (None, {"pings": ["."], "symbols": ["https://"]}, "Write a symbol server as"),
        (None, {"symbols": ["."]}, "has no input"),
        (None, {"profiles": ["."]}, "needs --dataset"),
        ("Node App", {"profiles": ["."]}, "dataset's name"),
    ],
)
def test_bad_flags_write_nothing(tmp_path, monkeypatch, dataset, flags, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match=message):
        requested_workspace(None, None, None, dataset, flags)
    assert list(tmp_path.iterdir()) == []


def test_a_key_is_made_once_and_another_is_an_error(tmp_path, monkeypatch):
    store = Store(tmp_path)
    monkeypatch.delenv("HANG_ASSETS_CLIENT_KEY")
    assert prepare_store(store) == prepare_store(store) != prepare_store(Store(tmp_path / "other"))
    assert store.client_key_file.stat().st_mode & 0o077 == 0
    monkeypatch.setenv("HANG_ASSETS_CLIENT_KEY", "another")
    with pytest.raises(UsageError, match="another client key"):
        prepare_store(store)


def test_a_key_from_the_environment_is_not_stored_and_stays_required(tmp_path, monkeypatch):
    store = Store(tmp_path)
    prepare_store(store)
    assert not store.client_key_file.exists()
    monkeypatch.delenv("HANG_ASSETS_CLIENT_KEY")
    with pytest.raises(UsageError, match="HANG_ASSETS_CLIENT_KEY"):
        prepare_store(store)


def test_a_newer_format_is_refused_and_left_untouched(tmp_path):
    (tmp_path / "warehouse").mkdir()
    (tmp_path / "warehouse/format.json").write_text(json.dumps({"format": 3, "more": {}}))
    for use in (lambda: open_workspace(tmp_path), lambda: prepare_store(Store(tmp_path))):
        with pytest.raises(UsageError, match=r"has format 3.*Upgrade"):
            use()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["format.json", "warehouse"]


def test_what_the_file_drops_is_forgotten_but_flags_are_not(tmp_path):
    text = '[datasets.firefox]\npings = "in"\n'
    opened(tmp_path, f'{text}symbols = "s"\n[datasets.app]\nprofiles = "p"').remember()
    open_workspace(tmp_path / "hang-data", datasets={"firefox": {"rules": "firefox-classic"}}).remember()
    workspace = opened(tmp_path, text)
    assert (workspace.dataset().settings.symbols, workspace.dataset().settings.rules) == ((), "firefox-classic")
    assert sorted(workspace.settings.datasets) == ["app", "firefox"]
    workspace.dataset("app").store.root.rmdir()
    assert list(opened(tmp_path, text).settings.datasets) == ["firefox"]


def test_flags_add_to_the_watched_input_and_drop_only_what_is_gone(tmp_path):
    for name in "abc":
        (tmp_path / name).mkdir()
        if name == "c":
            (tmp_path / "a").rmdir()
        open_workspace(tmp_path / "out", datasets={"app": {"profiles": [str(tmp_path / name)]}}).remember()
    assert open_workspace(tmp_path / "out").dataset().settings.profiles == (str(tmp_path / "b"), str(tmp_path / "c"))


@pytest.mark.parametrize("server", ["https://me:secret@example.org/", "https://example.org/?token=secret"])
def test_only_its_owner_can_read_a_symbol_servers_password(tmp_path, server):
    opened(tmp_path, f'pings = "in"\nsymbols = "{server}"').remember()
    holders = [
        path for path in (tmp_path / "hang-data").rglob("*") if path.is_file() and b"secret" in path.read_bytes()
    ]
    assert [(path.name, path.stat().st_mode & 0o077) for path in holders] == [("settings.json", 0)]
    assert open_workspace(tmp_path / "hang-data").dataset().settings.symbols == (server,)
