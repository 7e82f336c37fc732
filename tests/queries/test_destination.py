"""`convert` and `export` never write over what they read, or into a store."""

import pytest

from hang_assets.errors import UsageError
from tests.support.commands import invoke
from tests.support.stores import build_days

RECORDING = "main;work 5\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("destination")
    (folder / "profiles" / "2026-04-01").mkdir(parents=True)
    (recording := folder / "profiles" / "2026-04-01" / "a.folded").write_text(RECORDING)
    (folder / "soft").symlink_to(recording)
    (folder / "hard").hardlink_to(recording)
    (folder / "door").symlink_to(folder / "profiles")
    (folder / "hang-assets.toml").write_text("")
    build_days(folder, "server", profiles=[str(folder / "profiles")])
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "output",
    ["profiles/2026-04-01/a.folded", "soft", "hard", "door/2026-04-01/../2026-04-01/a.folded", "out/site/x", "out"],
)
def test_convert_keeps_its_input_and_every_store(folder, output):
    before = contents(folder)
    with pytest.raises(UsageError, match=r"Name a"):
        invoke("convert", folder / "soft", "--to", "tree", "-o", folder / output)
    assert contents(folder) == before


@pytest.mark.parametrize(
    "output", ["soft", "door/new.folded", "out/warehouse/server/manifest.json", "out/site/a", "hang-assets.toml"]
)
def test_export_keeps_the_input_the_settings_and_the_store(folder, output, monkeypatch):
    monkeypatch.chdir(folder)
    before = contents(folder)
    with pytest.raises(UsageError, match=r"Name a"):
        invoke("export", "--to", "tree", "--out", "out", "-o", output)
    assert contents(folder) == before


def test_a_file_beside_the_store_is_written_through_its_link(folder):
    (folder / "latest").symlink_to(folder / "out" / "day.folded")
    invoke("export", "--to", "folded", "--out", folder / "out", "-o", folder / "latest")
    assert (folder / "out" / "day.folded").read_text() == RECORDING
