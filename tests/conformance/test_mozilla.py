"""Answers given by Mozilla's job and by Sentry's `symbolic`."""

import datetime as dt
import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from hang_assets import leaf_grouping
from hang_assets.symbols.module import Module
from hang_assets.symbols.stores import SymbolStores
from tests.support.stacks import trim_stacks
from tests.support.stores import build_days, command, daily_file, totals_by_stack

pytestmark = pytest.mark.conformance
THREADS = {"main": "Gecko", "child": "Gecko_Child"}


@pytest.fixture(scope="module")
def data():
    return Path(os.environ["CONFORMANCE_DATA"]).resolve()


@pytest.fixture(scope="module")
def small(data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("workload") / "small"
    subprocess.run([sys.executable, data / "workload/make_pings.py", folder, "--pings", "2000"], check=True)
    return folder


def assert_no_differences(data, out):
    for tag in THREADS:
        files = (data / f"workload/expected/hangs_{tag}_20260401.json.gz", out / f"site/data/hangs_{tag}_20260401.json")
        compared = subprocess.run(
            [sys.executable, data / "workload/compare_daily.py", *files], capture_output=True, text=True
        )
        assert compared.stdout.startswith("0 differences"), compared.stdout


def test_classic_rules_give_mozillas_files(data, small, tmp_path):
    command(
        "run",
        "--pings",
        small / "pings",
        "--symbols",
        small / "symbols",
        "--rules",
        "firefox-classic",
        "--out",
        tmp_path,
    )
    assert_no_differences(data, tmp_path)


def test_default_rules_give_the_true_totals(small):
    dataset, truth = build_days(small), json.loads((small / "truth.json").read_text())["totals"]["2026-04-01"]
    for tag, thread in THREADS.items():
        content = daily_file(dataset, tag)
        ms, hangs = map(sum, zip(*totals_by_stack(content).values(), strict=True))
        assert {"hangs": hangs, "ms": ms, "clients": content["affectedClients"]["totalDistinct"]} == truth[thread]


def test_mozillas_files_import_whole(data, tmp_path):
    files = [part for path in (data / "workload/expected").glob("*.gz") for part in ("--daily-files", path)]
    command("run", *files, "--rules", "firefox-classic", "--out", tmp_path)
    assert_no_differences(data, tmp_path)


def test_the_python_interface_finds_mozillas_groups(data):
    content = json.loads(gzip.decompress((data / "workload/expected/hangs_main_20260401.json.gz").read_bytes()))

    def facts(groups):
        return sorted((g["displayName"], g["totalMs"], sorted(g["members"]["ms"])) for g in groups["Gecko"])

    assert facts(leaf_grouping.compute_leaf_groups(content)) == facts(content["leafGroups"])


def test_trimming(data):
    cases = json.loads((data / "workload/expected/trimming.json").read_text())
    trimmed = trim_stacks([case["stack"] for case in cases], "firefox-classic")
    assert trimmed == [list(map(tuple, case["signature"])) for case in cases]


def test_lookups_in_real_symbol_files(data, tmp_path):
    stores = SymbolStores([str(data / "samples/symbols")], tmp_path, 0, 1)
    for case in json.loads((data / "samples/symbols/expected.json").read_text()):
        (chain,) = stores.resolve(Module(*case["module"]), np.array([int(case["offset"], 16)])).chains.to_pylist()
        assert (chain.split("\x1e") if chain else []) == [name[:200] for name in case["frames"]], case


def test_places_in_real_symbol_files_are_those_that_reading_every_record_gives(data, tmp_path):
    stores, revisions = SymbolStores([str(data / "samples/symbols")], tmp_path, 0, 1), set()
    for path in (data / "samples/symbols").glob("*/*/*.sym"):
        records = [line.split(" ") for line in path.read_text().splitlines() if " " in line]
        files = {record[1]: " ".join(record[2:]) for record in records if record[0] == "FILE"}
        calls, expected = [], {}
        for record in records:
            if record[0] == "FUNC":
                calls = []
            elif record[0] == "INLINE":
                ranges = [int(word, 16) for word in record[5:]]
                calls += [(int(record[1]), *record[2:4], *span) for span in zip(ranges[::2], ranges[1::2], strict=True)]
            elif not record[0].isupper() and int(record[1], 16):
                address = int(record[0], 16)
                places = [call[1:3] for call in sorted(calls) if call[3] <= address < call[3] + call[4]]
                expected.setdefault(address, [*places, record[2:]])
        for address, places in list(expected.items())[::7]:
            found = stores.resolve(Module(*path.parts[-3:-1]), np.array([address]))
            names, spelled = (column[0].as_py().split("\x1e") for column in (found.chains, found.places))
            for name, place, (line, file) in zip(names, spelled, places, strict=True):
                plain = files[file].split(":")[2] if files[file].startswith(("hg:", "git:")) else files[file]
                assert place == f"{plain}\x1f{line}" or names.count(name) > 1, (path, hex(address))
            revisions.add(found.revision)
    assert revisions > {
        "hg:hg.mozilla.org/releases/mozilla-release:c4fe2b219941",
        "git:github.com/mozilla-firefox/firefox:ced8f3c97c2b119aee3c230611bbb6e9c679abb7",
    }


def test_a_real_ping_in_each_shape(data, tmp_path):
    counts = []
    for path in sorted((data / "samples/pings").iterdir()):
        dataset = build_days(tmp_path / path.name, pings=[str(path)])
        totals = [totals_by_stack(daily_file(dataset, tag, dt.date(2020, 11, 4))) for tag in THREADS]
        counts.append([{stack: count for stack, (_, count) in own.items()} for own in totals])
    assert [sum(own.values()) for own in counts[0]] == [4, 47]
    assert counts == [counts[0]] * 4
