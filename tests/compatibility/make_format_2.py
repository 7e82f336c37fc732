"""Make tests/fixtures/format-2.tar.xz: `python -m tests.compatibility.make_format_2`.

Run it only until format 2 is released. After that the archive stands for users' disks, and this script is its record.
"""

import json
import os
import shutil
import tarfile
from pathlib import Path
from unittest import mock

from hang_assets.collector.tokens import upload_token
from hang_assets.warehouse.paths import Store
from tests.support.collector import TOKEN, collecting
from tests.support.pings import report, report_hang, uuid, write_symbols
from tests.support.profile_stories import write_profiles
from tests.support.repositories import Clone
from tests.support.stores import command
from tests.support.stories import Cause, date_of, from_day, write_story

ROOT = Path(__file__).parents[2]
ARCHIVE = ROOT / "tests/fixtures/format-2.tar.xz"
FOLDER = Path("/tmp/hang-assets-example")
"""A store remembers where its input was, so the place has a name that says nothing of the machine."""
FORGOTTEN_CLIENT = 7
FUNCTIONS = [f"step{number}" for number in range(9)]

SETTINGS = """
out = "out"
pings = "pings"
symbols = "symbols"
bugs = [{ id = 1, tags = "Font::Load", fixed_in = 2026-04-06 }]

[datasets.server]
profiles = "server"

[datasets.shop]
profiles = "shop"
repository = "clone"

[datasets.app]
uploads = "pings"
budget = 10
"""


def write_input():
    (FOLDER / "hang-assets.toml").write_text(SETTINGS)
    causes = [
        Cause("Main::Run > Layout::Reflow", hangs=40, factor=from_day(7, 4)),
        Cause("Main::Run > Font::Load", hangs=80, factor=from_day(5, 0)),
        Cause("Main::Run > 0x1010", hangs=30),
    ]
    write_story(FOLDER, causes, range(12))
    write_symbols(FOLDER / "symbols", "FILE 0 gfx/Paint.cpp", "FUNC 1000 100 0 Paint()", "1000 100 12 0")
    with (FOLDER / "pings/11.jsonl").open("a") as file:
        file.write("not JSON\n")

    for day, parse in ((0, 100), (1, 200)):
        folder = FOLDER / "server" / str(date_of(day)) / "host=a"
        folder.mkdir(parents=True)
        (folder / "cpu.folded").write_text(f"main;load;parse {parse}\nmain;draw 7\n")

    clone, source = Clone(FOLDER / "clone"), "".join(f"def {name}():\n    do_{name}()\n" for name in FUNCTIONS)
    clone.commit({"app.py": source, "CODEOWNERS": "* @example/shop"}, tag="v1")
    clone.commit({"app.py": ("do_step3()", "do_step3(all)")}, "Do all of step 3", tag="v2")
    for day in range(8):
        is_slow = day >= 5
        samples = {f"main (app.py:1);{name} (app.py:9)": 500 for name in FUNCTIONS}
        samples["main (app.py:1);step3 (app.py:9)"] *= 1 + 2 * is_slow
        write_profiles(FOLDER / "shop" / str(date_of(day)) / f"release=v{1 + is_slow}", samples)


def upload(collector, number, function, ms):
    content = report(report_hang("main", function, ms=ms), id=uuid(number), client=f"desk-{number}")
    collector.post("/upload/app?release=1.0", json.dumps(content))


def make_store():
    out = FOLDER / "out"
    command("run", "--dataset", "firefox", cwd=FOLDER)
    with collecting(out, FOLDER / "hang-assets.toml") as collector:
        upload(collector, 1, "save", 400)
        upload(collector, 2, "save", 600)
        collector.post(f"/upload/cpu?host=b&date={date_of(0)}", "main;work 30\n")
        command("run", cwd=FOLDER)
        command("forget", "--client", uuid(FORGOTTEN_CLIENT), "--yes", cwd=FOLDER)
        upload(collector, 3, "load", 300)  # No run has taken this one.
    with mock.patch("secrets.token_hex", return_value=TOKEN):
        upload_token(Store(out))
    return out


def anonymous(member):
    assert member.isdir() or member.isfile(), member.name
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def pack(out):
    """Leave out the page and the Dagster instance, which any run makes again."""
    kept = ("warehouse", "site/data")
    for path in (path for name in kept for path in (out / name).rglob("*") if path.is_file()):
        assert not any(os.fsencode(own) in path.read_bytes() for own in (ROOT, f"{Path.home()}/")), path
    with tarfile.open(ARCHIVE, "w:xz") as archive:
        for name in kept:
            archive.add(out / name, name, filter=anonymous)


def main():
    for name in [name for name in os.environ if name.startswith("HANG_ASSETS_")]:
        del os.environ[name]
    os.environ["HANG_ASSETS_TODAY"] = "2026-04-20"
    FOLDER.mkdir()
    try:
        write_input()
        pack(make_store())
    finally:
        shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main()
