"""How findings do on real profiles of a month of releases, some of which have a known change.

    .venv/bin/python benchmarks/recorded_releases.py FOLDER...

A folder holds `profiles/<date>/release=<tag>/*`, and a `truth.json` whose list `planted` gives each change's `date`,
`function` and `kind`: `fixed`, or one of REGRESSIONS. Other kinds must raise nothing.
"""

import argparse
import datetime as dt
import json
from dataclasses import replace
from pathlib import Path

from error_rates import findings_of

from hang_assets.history.cohorts import Cohort
from hang_assets.pipeline.daily.processing.profiles import process_profiles
from hang_assets.sources.kinds import traits_of
from hang_assets.sources.profilers.registry import read_profile
from hang_assets.stacks.labels import RELEASE
from hang_assets.stacks.rules import load_rules

REGRESSIONS = ("slower", "more_work", "new_caller")


def read_release(folder: Path) -> Cohort:
    profiles, rules = [], load_rules("profiles")
    for path in sorted(folder.iterdir()):
        with path.open("rb") as file:
            profiles.append(replace(read_profile(file), labels={RELEASE: folder.name.partition("=")[2]}))
    return Cohort.of([process_profiles(profiles, rules)], rules, traits_of("profiles"), profiles[0].unit)


def report(folder: Path) -> None:
    days = [(dt.date.fromisoformat(own.parent.name), read_release(own)) for own in sorted(folder.glob("profiles/*/*"))]
    planted = {
        (
            dt.date.fromisoformat(event["date"]),
            event["function"],
            "improvement" if event["kind"] == "fixed" else "regression",
        )
        for event in json.loads((folder / "truth.json").read_bytes())["planted"]
        if event["kind"] in (*REGRESSIONS, "fixed")
    }
    findings = findings_of(days)
    delays = [(f.raised - f.onset).days for f in findings if (f.onset, f.function.split()[0], f.kind) in planted]
    print(f"{folder.name}: findings name {len(delays)} of {len(planted)} changes, after {delays} days")
    print(f"  other findings: {len(findings) - len(delays)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    for folder in parser.parse_args().folders:
        report(folder)


if __name__ == "__main__":
    main()
