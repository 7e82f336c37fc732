"""Runs the gate on each pair of consecutive days of recorded releases, and counts its right and wrong answers.

A folder has `profiles/<date>/`, and a `truth.json` whose `planted` list has each change's kind, date and function.
"""

import argparse
import json
from itertools import pairwise
from pathlib import Path

from hang_assets.queries.diff import diff_folders
from hang_assets.queries.diffing.folders import reading_settings

REGRESSIONS = ("slower", "more_work", "new_caller")


def score(folder: Path, limit: float) -> None:
    planted = json.loads((folder / "truth.json").read_bytes())["planted"]
    causes = {event["date"]: event["function"] for event in planted if event["kind"] in REGRESSIONS}
    days = sorted((folder / "profiles").iterdir())
    failed = named = false = 0
    for base, new in pairwise(days):
        changes = diff_folders([base, new], reading_settings(None, None, {})).changes
        over = [change.function for change in changes if change.kind == "regression" and change.share > limit]
        cause = causes.get(new.name)
        failed += bool(cause and over)
        named += cause in [function.split()[0] for function in over]
        false += bool(over and not cause)
        if cause or over:
            print(f"  {new.name}: planted {cause or 'nothing'}; over the limit: {', '.join(over) or 'nothing'}")
    harmless = len(days) - 1 - len(causes)
    print(f"{folder}: failed {failed} of {len(causes)} regressions, naming {named}; and {false} of {harmless} others")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--percent", type=float, default=2)
    arguments = parser.parse_args()
    for folder in arguments.folders:
        score(folder, arguments.percent / 100)


if __name__ == "__main__":
    main()
