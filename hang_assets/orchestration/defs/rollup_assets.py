"""The assets that span all of a dataset's days. Their bodies are in `pipeline/rollups`."""

from collections.abc import Sequence
from functools import partial

import dagster as dg

from hang_assets.history.finding import REGRESSIONS
from hang_assets.orchestration.defs.checks import as_declared, check_spec, report_check
from hang_assets.orchestration.defs.steps import Materialized, asset_spec, rollup_asset, table
from hang_assets.orchestration.names import asset_key
from hang_assets.pipeline.daily.health import check_every_day, check_healthy_days
from hang_assets.pipeline.rollups.dashboard_site import publish_site
from hang_assets.pipeline.rollups.findings import KNOWN_BUGS, build_findings, check_findings
from hang_assets.pipeline.rollups.timeseries import publish_timeseries
from hang_assets.planning.rollups import recorded_rollup
from hang_assets.queries.site_answers import answer_question
from hang_assets.warehouse.run_log import HEALTHY_DAYS, revise_warnings
from hang_assets.warehouse.workspace import Dataset

_SHOWN_FINDINGS = 25


def rollup_assets(dataset: Dataset, daily_checks: Sequence[dg.AssetCheckSpec]) -> list[dg.AssetsDefinition]:
    return [timeseries(dataset), findings(dataset), dashboard_site(dataset, daily_checks)]


def timeseries(dataset: Dataset) -> dg.AssetsDefinition:
    spec = asset_spec(
        dataset,
        "timeseries",
        deps=["dashboard_artifacts", "hotspot_history"],
        description="For Mozilla's dashboards: `current`, and the history of each thread's 500 heaviest signatures.",
        kinds={"json"},
    )

    @rollup_asset(spec)
    def build(context: dg.AssetExecutionContext, dataset: Dataset) -> Materialized:
        with recorded_rollup(dataset, "timeseries") as paths:
            paths += publish_timeseries(dataset)
        return dg.MaterializeResult(metadata={"files": table(("file",), [(path.name,) for path in paths])})

    return build


def findings(dataset: Dataset) -> dg.AssetsDefinition:
    spec = asset_spec(
        dataset,
        "findings",
        deps=["hotspot_history"],
        description="A row is a lasting change, named for the function that explains it, or a notice about the data.",
        kinds={"json"},
    )
    checks = [
        check_spec(
            spec,
            REGRESSIONS,
            "No regression that is still open was raised in the last seven build dates.",
            "Run `hang-assets findings`, or open the dashboard.",
        ),
        check_spec(
            spec,
            KNOWN_BUGS,
            "Each known bug's tags match a function, and Bugzilla answers.",
            "Correct the tag, since the function may have been renamed.",
        ),
    ]

    @rollup_asset(spec, checks, judge=check_findings)
    def build(context: dg.AssetExecutionContext, dataset: Dataset) -> Materialized:
        with recorded_rollup(dataset, "findings") as paths:
            found = build_findings(dataset)
            paths.append(dataset.store.findings)
        rows = [(f.kind, f.thread, str(f.onset), f.function, f.summary) for f in found if not f.recovered]
        figures = {
            "dagster/row_count": len(found),
            "open regressions": sum(finding.is_open_regression for finding in found),
            "first of those that stand": table(("kind", "thread", "onset", "function", "what"), rows[:_SHOWN_FINDINGS]),
        }
        return dg.MaterializeResult(metadata=figures)

    return build


def dashboard_site(dataset: Dataset, daily_checks: Sequence[dg.AssetCheckSpec]) -> dg.AssetsDefinition:
    spec = asset_spec(
        dataset,
        "dashboard_site",
        deps=["findings", "hotspot_history"],
        description="The static dashboard in site/: the page, the overview, and each thread's days and months.",
        kinds={"json", "javascript"},
    )
    healthy_days = check_spec(
        spec,
        HEALTHY_DAYS,
        "No day has failed its run or a check. A daily check's own tile shows only the day that ran last.",
        "Open the check that it names, on that day's partition.",
    )

    @rollup_asset(spec, [healthy_days], judge=check_healthy_days)
    def build(context: dg.AssetExecutionContext, dataset: Dataset) -> Materialized:
        _judge_days_again(context, dataset, daily_checks)
        with recorded_rollup(dataset, "dashboard_site") as paths:
            site = publish_site(dataset, partial(answer_question, dataset.workspace))
            paths += site.paths
        figures = {"folders written": site.folders_written, "folders kept": site.folders_kept}
        return dg.MaterializeResult(metadata={"path": dg.MetadataValue.path(dataset.workspace.store.site), **figures})

    return build


def _judge_days_again(context: dg.AssetExecutionContext, dataset: Dataset, specs: Sequence[dg.AssetCheckSpec]) -> None:
    """A day's warnings also depend on the settings, on the date and on other days, which change without it."""
    for date, results in check_every_day(dataset).items():
        for result in revise_warnings(dataset.store, date, as_declared(results, specs)):
            if result.asset:
                report_check(context, asset_key(dataset, result.asset), result, date)
