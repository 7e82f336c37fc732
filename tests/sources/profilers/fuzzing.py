"""Damages sample files of every format at random, and reads them. The same seed gives the same cases.

    python -m tests.sources.profilers.fuzzing TITLE SECONDS [SEED]

runs one row of the registry for that long, under a memory cap. A case that fails is saved in the current folder.
"""

import contextlib
import functools
import io
import itertools
import json
import random
import resource
import signal
import sys
import time
import traceback
import warnings
from collections import defaultdict
from pathlib import Path

from hang_assets.errors import UnreadableInputError, UsageError
from hang_assets.exports import FORMATS as EXPORTS
from hang_assets.exports import export_profile
from hang_assets.sources.profilers import registry
from hang_assets.sources.profiles import tabulate_profile
from hang_assets.sources.tables import PingRow
from hang_assets.streams import open_content
from tests.sources.profilers import firefox_files
from tests.sources.profilers.profile_files import FIXTURES, fixture, read

MEMORY_CAP = 3 * 2**30
CPU_SECONDS_FOR_A_CASE = 10

_BYTES = [
    b"\xff\xff\xff\xff",
    b"\x7f\xff\xff\xff",
    b"\xff" * 9 + b"\x01",
    b"\0",
    b"\0\0\0\0",
    b"-",
    b"9" * 30,
    b"\n",
    b";",
    b" ",
]
_VALUES = [
    None,
    -1,
    0,
    1,
    2,
    7,
    0.5,
    1e-300,
    2**31,
    2**53,
    -(2**53),
    2**63,
    2**70,
    1e308,
    "",
    "0x1",
    "a:1",
    [],
    [0],
    {},
    True,
]


@functools.cache
def sample_files():
    """Return the fixtures and a few constructed files, by the title of their format."""
    contents = [fixture(path.name) for path in sorted(FIXTURES.iterdir())]
    contents += [json.dumps(made).encode() for made in (firefox_files.gecko(), *map(firefox_files.processed, (41, 58)))]
    contents.append("# a comment\nmain;é 12\nmain;b c 3.5\nm(La/B;I)V;T[struct { a; b }] 1e2\n".encode())
    by_title = defaultdict(list)
    for content in contents:
        by_title[registry._recognise(open_content(io.BytesIO(content)))[0].title].append(content)
    return dict(by_title)


def damaged(content, chance):
    """JSON mostly stays well formed, so that the damage gets past the decoder."""
    if content[:1] in b"{[" and chance.random() < 0.8:
        with contextlib.suppress(ValueError):
            return json.dumps(_with_damaged_values(json.loads(content), chance)).encode()
    if chance.random() < 0.2:
        return content[: chance.randrange(len(content))]
    result = bytearray(content)
    for _ in range(chance.randint(1, 3)):
        start, source = chance.randrange(len(content)), chance.randrange(len(content))
        patch = chance.choice(
            [chance.randbytes(chance.randint(0, 4)), chance.choice(_BYTES), content[source : source + 20]]
        )
        result[start : start + chance.choice([len(patch), len(patch), 0, 20])] = patch
    return bytes(result)


def _with_damaged_values(document, chance):
    for _ in range(chance.randint(1, 3)):
        holder = document
        while holder:
            key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if isinstance(holder[key], dict | list) and holder[key] and chance.random() < 0.9:
                holder = holder[key]
                continue
            if chance.random() < 0.2:
                del holder[key]
            else:
                holder[key] = json.loads(json.dumps(chance.choice(_VALUES)))
            break
    return document


def cases(title, seed):
    """Yield damaged files without end, each with a measure and an export to try."""
    chance = random.Random(f"{title} {seed}")
    files = sample_files()[title]
    measures = next(row.measures for row in registry.FORMATS if row.title == title)
    # Small files are tried more often, so that each file gets about the same time.
    weights = [1 / (len(content) + 20_000) for content in files]
    while True:
        content = damaged(chance.choices(files, weights)[0], chance)
        yield content, chance.choice([None, chance.choice([None, *measures])]), chance.choice(EXPORTS)


def is_read(content, measure, export):
    """A file must give a profile that can be stored and exported, or a refusal in plain text. All else is raised."""
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        try:
            profile = read(content, measure)
        except UnreadableInputError as error:
            assert str(error).isprintable()
            assert len(str(error)) < 1000
            return False
        tabulate_profile(profile, PingRow(0, 0, 0, None))
        with contextlib.suppress(UsageError):  # HPROF's counts have 32 bits.
            export_profile(profile, export)
    return True


def main(title, seconds, seed="0"):
    def give_up(*_):
        raise TimeoutError

    sample_files()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    signal.signal(signal.SIGPROF, give_up)
    end, outcomes = time.monotonic() + float(seconds), {"read": 0, "refused": 0, "failed": 0}
    for number, case in enumerate(itertools.takewhile(lambda _: time.monotonic() < end, cases(title, seed))):
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_FOR_A_CASE)
        try:
            outcomes["read" if is_read(*case) else "refused"] += 1
        except Exception:  # noqa: BLE001
            outcomes["failed"] += 1
            Path(f"fuzz-{title}-{number}").write_bytes(case[0])
            print(f"Case {number}, {case[1:]}:\n{traceback.format_exc(limit=-2)}", flush=True)
    signal.setitimer(signal.ITIMER_PROF, 0)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{title}: {outcomes} in {time.process_time():.0f} CPU seconds and {peak_mb} MiB")
    return bool(outcomes["failed"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
