"""Decide whether new days keep coming. It matters most when nothing runs, so no asset's step judges it."""

from hang_assets.clock import today
from hang_assets.warehouse.records import HistoryRecord
from hang_assets.warehouse.run_log import CheckResult
from hang_assets.warehouse.workspace import Dataset

FRESHNESS = "freshness"
REMEDY = "Check whatever delivers the input, then the sensors' ticks."


def check_freshness(dataset: Dataset) -> CheckResult | None:
    """Judge the newest day that was built or, while there is none, ingested. Return None before any has come."""
    if not (days := dataset.store.days(HistoryRecord.asset) or list(dataset.manifest().days)):
        return None
    age, limit = max((today() - days[-1]).days, 0), dataset.workspace.settings.automation.freshness_days
    summary = f"The newest build date is {days[-1]}; its age in days is {age}, and the limit is {limit}"
    return CheckResult(
        FRESHNESS, age <= limit, summary, figures={"age in days": age}, asset="dashboard_site", remedy=REMEDY
    )
