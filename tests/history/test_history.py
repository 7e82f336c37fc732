"""The timeseries file, and findings on sources other than pings."""

import json
import random

import pytest

from hang_assets.pipeline.rollups.findings import build_findings
from hang_assets.pipeline.rollups.timeseries import publish_timeseries
from hang_assets.queries.verdict import verdict
from tests.support.pings import hang, ping, write_pings
from tests.support.stores import build_days
from tests.support.stories import Cause, date_of, day_pings, from_day


def test_timeseries_have_zeros_gaps_true_unions_and_new_hangs(tmp_path):
    old = [hang(f"Old{number}", ms=1000) for number in range(600)]
    pings = [ping(*old[part::15], date=date_of(day), client=part) for day in (0, 1) for part in range(15)]
    pings += [ping(hang("Both", ms=9000), date=date_of(day), client=client) for day in (0, 9) for client in (day, 50)]
    pings += [ping(hang("New", ms=130), date=date_of(9), client=50)]
    pings += [ping(hang("Old0", ms=1000 + number), date=date_of(9), client=50) for number in range(4)]
    write_pings(tmp_path / "pings" / "all.jsonl", pings)
    dataset = build_days(tmp_path)
    publish_timeseries(dataset)
    content = json.loads((dataset.store.published / "hangs_timeseries_main.json").read_bytes())
    signatures = {signature["frames"][0][0]: signature for signature in content["signatures"]}
    assert len(signatures) == 500
    assert signatures["New"]["ms"][-10:] == [0, 0, *[None] * 7, 130]
    assert signatures["Both"]["affectedUsers"] == {"d7": 2, "d28": 3, "d365": 3}
    assert content["totalUsers"] == {"d7": 2, "d28": 16, "d365": 16}


def test_daily_files_give_findings_though_their_size_changes(tmp_path):
    causes = [Cause("Loop > Rises", 150, from_day(9, 3)), Cause("Loop > Fixed", 600, from_day(7, 0))]
    causes += [Cause("Loop > Flat", 400), *(Cause(f"Loop > Minor{number}", 10) for number in range(60))]
    for day in range(14):
        write_pings(tmp_path / "first" / "pings" / f"{day}.jsonl", day_pings(causes, day, 50 if day < 11 else 100))
    published = build_days(tmp_path / "first").store.published
    findings = build_findings(build_days(tmp_path, daily_files=[str(published)]))
    assert [(f.kind, f.function, f.onset) for f in findings] == [
        ("regression", "Rises", date_of(9)),
        ("data", "", date_of(11)),
        ("improvement", "Fixed", date_of(7)),
    ]
    assert (findings[0].effect.per, findings[0].clients) == ("day", None)


def test_profiles_give_findings_in_their_own_unit(tmp_path):
    rng = random.Random(1)
    for day in range(14):
        (folder := tmp_path / "profiles" / str(date_of(day))).mkdir(parents=True)
        for run in range(1 + day % 2):
            samples = {"main;parse": 900 if day >= 9 else 400, "main;render": 2000, "main;rare": 3}
            lines = [f"{stack} {round(count * rng.uniform(0.9, 1.1))}\n" for stack, count in samples.items()]
            (folder / f"{run}.folded").write_text("".join(lines))
    dataset = build_days(tmp_path, "server", profiles=[str(tmp_path / "profiles")])
    (finding,) = build_findings(dataset)
    assert (finding.function, finding.onset, finding.unit) == ("parse", date_of(9), "samples")
    assert (finding.effect.per, finding.effect.ratio) == ("profile", pytest.approx(2.25, rel=0.1))
    assert verdict(dataset, "render", date_of(9)).verdict == "unchanged"
