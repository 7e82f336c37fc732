"""Hang reports of a small application with four releases. In the third, one handler calls a shared helper far more."""

import datetime as dt
from functools import partial

from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.pipeline.rollups.findings import build_findings
from hang_assets.queries.site_answers import answer_question
from tests.support.pages import link_to
from tests.support.pings import report, report_hang, write_pings
from tests.support.stores import build_days

FIRST_DAY, ONSET = dt.date(2026, 4, 1), dt.date(2026, 4, 11)
CALLER, HELPER = "validate app.py", "encode app.py"
VIEWS = ["overview", "hotspots", link_to(CALLER, "function"), link_to(HELPER), "flame", "compare", "releases", "guide"]
LINKS = {
    "source": "https://code.example/{file}#L{line}",
    "new_bug": "https://bugs.example/new?title={summary}&tag={tag}&body={description}",
}


def shop_days(rng, days=18):
    def reports(date, release):
        handlers = {"validate": 6 if date >= ONSET else 1, "render": 2, "search": 2, "export": 2}
        for client in range(30):
            hangs = [
                report_hang("serve", handler, rng.choice(["encode", "encode", "copy"]), ms=rng.randint(150, 250))
                for handler, usual in handlers.items()
                for _ in range(usual + rng.randint(-1, 1))
            ]
            labels = {"release": release, "region": ("eu", "us")[client % 2]}
            yield report(*hangs, time=f"{date}T12:00:00Z", client=f"client{client}", labels=labels)

    return [list(reports(FIRST_DAY + dt.timedelta(day), f"1.{day // 5}")) for day in range(days)]


def shop_site(folder, days, file="reports.jsonl"):
    write_pings(folder / "pings" / file, [own for day in days for own in day])
    dataset = build_days(folder, "shop", budget=100, links=LINKS)
    build_findings(dataset)
    publish_site(dataset, partial(answer_question, dataset.workspace))
    return dataset
