"""What format 1 published holds no secret after the upgrade, even for a day that is never built again."""

import json
import tarfile
from pathlib import Path

from hang_assets.warehouse.workspace import open_workspace
from tests.support.stores import published_bytes

PRIVATE = rb"load https://user:hunter2@shop.example/a.js?token=hunter2 C:\\Users\\hunter2\\a.js"
PUBLIC = rb"load https://shop.example/a.js C:\\Users\\~\\a.js"


def test_the_upgrade_redacts_the_published_files_before_any_day_is_built(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "fixtures/format-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    before = published_bytes(tmp_path)
    for path in (tmp_path / "site/data").rglob("*.json"):
        path.write_bytes(path.read_bytes().replace(b"Layout::Reflow", PRIVATE))
    (tmp_path / "site/data/.hangs_main_20260413.json.draft").write_bytes(PRIVATE)

    open_workspace(tmp_path)
    after = published_bytes(tmp_path)
    assert after == {name: content.replace(b"Layout::Reflow", PUBLIC) for name, content in before.items()} != before
    assert all(map(json.loads, after.values()))
