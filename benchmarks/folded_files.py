"""Time `hang-assets run` on a day of small files of folded stacks, beside another version of it.

    python benchmarks/folded_files.py OTHER/bin/hang-assets

Each file has some of one program's stacks. The exit status is 1 if the two versions' totals differ.
"""

import argparse
import datetime as dt
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import measure

from hang_assets.clock import today

FUNCTIONS, STACKS, DEEPEST = 300, 500, 12


def write_files(folder: Path, count: int, lines: int) -> None:
    draw, stacks = random.Random(0), [["main"]]
    while len(stacks) < STACKS:
        if len(caller := draw.choice(stacks)) < DEEPEST:
            stacks.append([*caller, f"shop.module{draw.randrange(10)}.function{draw.randrange(FUNCTIONS // 10)}"])
    folder.mkdir(parents=True)
    for number in range(count):
        text = "".join(f"{';'.join(stack)} {draw.randint(1, 100)}\n" for stack in draw.sample(stacks, lines))
        (folder / f"{number}.folded").write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("other", help="the other version's program")
    parser.add_argument("--files", type=int, default=10_000, help="how many to make (default: 10000)")
    parser.add_argument("--lines", type=int, default=20, help="how many stacks each has (default: 20)")
    options = parser.parse_args()
    programs = {
        "the other": ["env", "-u", "PYTHONPATH", os.path.abspath(options.other)],  # noqa: PTH100  Links must stay.
        "this one": [sys.executable, "-m", "hang_assets"],
    }
    walls, totals = [], []
    with tempfile.TemporaryDirectory() as scratch:
        write_files(Path(scratch) / f"in/{today() - dt.timedelta(days=1)}", options.files, options.lines)
        for name, program in programs.items():
            out = ["--out", f"{scratch}/{name}"]
            wall, cpu, peak, _ = measure([*program, "run", "--dataset", "app", "--profiles", f"{scratch}/in", *out])
            walls.append(wall)
            print(f"{name:<10}{wall:6.1f} s ({wall / walls[0]:.2f} x)  {cpu:6.1f} CPU s  {peak / 1e9:.2f} GB")
            status = subprocess.run([*program, "status", "--json", *out], capture_output=True, check=True).stdout
            totals.append([day["total"] for day in json.loads(status)])
    if totals[0] != totals[1]:
        sys.exit(f"The totals differ: {totals}")


if __name__ == "__main__":
    main()
