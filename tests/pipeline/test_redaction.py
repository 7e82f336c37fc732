"""No credential, query or user's name reaches the site, whatever the source."""

import zlib

import pyarrow.parquet as pq
import pytest

from hang_assets.dashboard.files.blocks import split_blocks
from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.pipeline.rollups.findings import build_findings
from hang_assets.pipeline.rollups.timeseries import publish_timeseries
from tests.support.identities import call, profile_bytes
from tests.support.pings import DATE, hang, ping, write_pings, write_symbols
from tests.support.stores import build_days, published_bytes

URL, HOME = "https://SECRET:SECRET@host/a.js?token=SECRET", "/home/SECRET/shop/b.js"


def write_private_pings(folder):
    private = hang(
        f"load {URL}:3",
        HOME,
        1,
        {"frame": "1", "module": 1},
        annotations=[["page", URL], [HOME, "C:\\Users\\SECRET\\c.txt"]],
        runnableName=URL,
        remoteType=URL,
    )
    modules = [["xul.pdb", "AB"], ["/home/SECRET/hook.so", "CD"]]
    write_pings(folder / "pings/folder=%2Fhome%2FSECRET/a.jsonl", [ping(private, modules=modules)])
    records = "FILE 0 /home/SECRET/src/a.cc", "FUNC 0 10 0 Run<(lambda at /Users/SECRET/a.cc:1:2)>()", "0 10 5 0"
    write_symbols(folder / "symbols", *records, module=modules[0])


def leaks(dataset):
    publish_timeseries(dataset)
    build_findings(dataset)
    publish_site(dataset)
    found = []
    for path in [*dataset.workspace.store.site.rglob("*"), *dataset.store.root.glob("hotspot_history/*/*/*.parquet")]:
        if path.is_file():
            content = str(pq.read_table(path).to_pydict()).encode() if path.suffix == ".parquet" else path.read_bytes()
            if path.suffix == ".bin":
                content = b"".join(zlib.decompress(block[4:]) for block in split_blocks(content))
            if b"SECRET" in content:
                found.append(path.name)
    return found


def test_pings(tmp_path):
    write_private_pings(tmp_path)
    assert leaks(build_days(tmp_path)) == []


def test_only_the_classic_rules_keep_exact_frames_and_other_rules_clean_what_is_stored(tmp_path):
    write_private_pings(tmp_path)
    exact = leaks(build_days(tmp_path, rules="firefox-classic"))
    assert {name.rpartition(".")[2] for name in exact} == {"json", "bin", "parquet"}
    (tmp_path / "daily").mkdir()
    (tmp_path / "daily/a.json").write_bytes(published_bytes(tmp_path / "out")["hangs_main_20260401.json"])
    assert leaks(build_days(tmp_path / "imported", daily_files=[str(tmp_path / "daily")])) == []
    next((tmp_path / "pings").rglob("*.jsonl")).unlink()
    assert leaks(build_days(tmp_path, rules="firefox")) == []


@pytest.mark.parametrize("stack", [[f"f {URL}:1", f"g ({HOME}:2)"], [call("f", URL), call("g", f"file://{HOME}")]])
def test_profiles_even_with_rules_from_nothing(tmp_path, stack):
    (tmp_path / DATE).mkdir()
    (tmp_path / DATE / "a.profile").write_bytes(profile_bytes(stack))
    (tmp_path / "rules.toml").write_text('extends = ""\nnames.relative_paths = false')
    assert leaks(build_days(tmp_path, "app", profiles=[str(tmp_path / DATE)], rules=str(tmp_path / "rules.toml"))) == []
