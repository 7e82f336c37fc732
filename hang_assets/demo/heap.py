"""Sample V8 heap profiles show a small web service, whose cache grows from the day of the story's regression."""

import json
import random
from pathlib import Path
from typing import Any

from hang_assets.demo.pings import Story

LEAKING_FUNCTION = "rememberResponse"

_DAYS = 14
_PROFILES_PER_DAY = 6
_LEAK_FACTOR = 3
# A site has its typical live kilobytes, and the calls that allocated them.
_SITES = (
    (5200, "handleRequest server.js > renderPage render.js > compileTemplate templates.js"),
    (3100, f"handleRequest server.js > fetchProducts catalog.js > {LEAKING_FUNCTION} cache.js"),
    (900, f"warmUp server.js > fetchProducts catalog.js > {LEAKING_FUNCTION} cache.js"),
    (2400, "handleRequest server.js > openSession sessions.js"),
    (1900, "warmUp server.js > buildIndex search.js > addTerm search.js"),
    (700, "handleRequest server.js > renderPage render.js > formatPrice money.js"),
    (350, "flushMetrics metrics.js"),
)


def write_heap_profiles(story: Story, folder: Path) -> None:
    """Write one dated folder for each day."""
    rng = random.Random(story.seed)
    for date in story.dates[-_DAYS:]:
        (folder / str(date)).mkdir(parents=True)
        for instance in range(_PROFILES_PER_DAY):
            root = _node("(root)", "")
            for kilobytes, calls in _SITES:
                node = root
                for call in calls.split(" > "):
                    name, script = call.split()
                    node["children"].append(_node(name, f"file:///srv/shop/{script}"))
                    node = node["children"][-1]
                leaks = LEAKING_FUNCTION in calls and date >= story.regressed_on
                node["selfSize"] = round(1024 * kilobytes * (_LEAK_FACTOR if leaks else 1) * rng.lognormvariate(0, 0.1))
            path = folder / str(date) / f"shop-{instance}.heapprofile"
            path.write_text(json.dumps({"head": root}), encoding="utf-8")


def _node(name: str, url: str) -> dict[str, Any]:
    frame = {"functionName": name, "scriptId": "0", "url": url, "lineNumber": 7 * len(name), "columnNumber": 0}
    return {"callFrame": frame, "selfSize": 0, "children": []}
