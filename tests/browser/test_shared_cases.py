"""The few things that both Python and the page compute. Each table of cases is put to both."""

import numpy as np
import pyarrow as pa
import pytest

from hang_assets.dashboard.files.history_files import shard_of
from hang_assets.dashboard.page_files import page_files
from hang_assets.dashboard.server import serving
from hang_assets.history.denominators import BIASES
from hang_assets.history.known_bugs import tagged
from hang_assets.history.rates.effects import change_text, per_text, rate_text
from hang_assets.queries.diffing.change_split import split_change
from hang_assets.stacks.margin import three_sigma_margin

pytestmark = pytest.mark.browser


def split(totals, counts):
    more, longer = (float(part[0]) for part in split_change(np.array([totals], float).T, np.array([counts], float).T))
    return {"before": totals[0], "after": totals[1], "change": totals[1] - totals[0], "more": more, "longer": longer}


CASES = {
    "data/rates.js splitChange": (
        split,
        [([10, 30], [2, 3]), ([0, 8], [0, 2]), ([8, 0], [4, 0]), ([0, 0], [0, 0]), ([0.3, 0.1 + 0.2], [1, 1])],
    ),
    "data/rates.js threeSigmaMargin": (three_sigma_margin, [(0, 4096), (10**9, 4096), (500, 1)]),
    "data/files.js shardOf": (
        lambda id, shards: int(shard_of(np.array([id]), shards)[0]),
        [(0, 1), (2**48 - 1, 1), (2**48 - 1, 128), (2**47, 2), (2**47 - 1, 2), (0x75317039E872, 64)],
    ),
    "data/bugs.js isTagged": (
        lambda name, tag: bool(tagged(pa.array([name]), tag)[0]),
        [("a::Save()", "Save"), ("a::Save", "save"), ("ab", "a.*"), ("f(é*)", "(é*"), ("Save", "Save ")],
    ),
    "format.js perText": (per_text, [(per,) for per in BIASES]),
    "format.js rate": (rate_text, [(45_000, "ms", "recorded hour"), (12.5, "ms", "ping")]),
    "format.js changeText": (
        lambda ratio: change_text(ratio).replace("-", "\N{MINUS SIGN}"),
        [(0,), (0.5,), (0.999,), (1,), (1.034,), (4.26,), (99.5,), (100,), (12345.6,)],
    ),
}


def test_the_page_and_python_agree(page):
    with serving(page_files()["index.html"].parent, "127.0.0.1", 0) as address:
        page.goto(f"{address}icon.svg")
        for subject, (in_python, cases) in CASES.items():
            module, name = subject.split()
            for case in cases:
                call = "async ([module, name, given]) => (await import(module))[name](...given)"
                in_page = page.evaluate(call, [f"{address}{module}", name, list(case)])
                assert in_page == pytest.approx(in_python(*case), abs=1e-9), (subject, case)
