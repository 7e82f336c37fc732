"""Define the `diff` command."""

from pathlib import Path
from typing import Annotated

import typer

from hang_assets.cli.commands.findings import fail_if_over
from hang_assets.cli.opening import chosen_dataset, open_store
from hang_assets.cli.options import (
    AsJson,
    Config,
    DatasetName,
    FailOver,
    HangThreshold,
    MeasureName,
    Out,
    RulesName,
    Thread,
    Where,
)
from hang_assets.cli.printing import print_json, warn
from hang_assets.cli.reports.diff import print_diff
from hang_assets.cli.reports.markdown import diff_markdown
from hang_assets.errors import UsageError
from hang_assets.queries import diff as diffs
from hang_assets.queries.destination import check_destination, local_inputs, write_destination
from hang_assets.queries.diffing.folders import reading_settings
from hang_assets.queries.diffing.sides import parse_side
from hang_assets.sources.profiles import PROFILE_THREAD


def diff(
    a: Annotated[
        str,
        typer.Argument(
            metavar="A", help="A build date, a range such as 2026-04-01..2026-04-07, key=value, or a path to profiles."
        ),
    ],
    b: Annotated[str, typer.Argument(metavar="B", help="What to compare with it.")],
    fail_over: FailOver = None,
    thread: Thread = None,
    where: Where = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many hotspots to list.")] = 20,
    measure: MeasureName = None,
    hang_threshold_ms: HangThreshold = None,
    rules: RulesName = None,
    symbols: Annotated[
        list[str] | None, typer.Option(metavar="PATH_OR_URL", help="Symbols or source maps. May be repeated.")
    ] = None,
    dataset: DatasetName = None,
    as_json: AsJson = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Write a comment for a pull request.")] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a self-contained page, with a flame graph.")
    ] = None,
    out: Out = None,
    config: Config = None,
) -> None:
    """Show what changed between two dates, labels or folders.

    Two folders need no store. --measure, --hang-threshold-ms, --rules and --symbols say how to read them.
    """
    if as_json and markdown:
        raise UsageError("Give --json or --markdown, not both.")
    before, after = parse_side(a), parse_side(b)
    flags = {
        "measure": measure,
        "hang_threshold_ms": hang_threshold_ms,
        "rules": rules,
        "symbols": symbols,
    }
    flags = {key: value for key, value in flags.items() if value is not None}
    if html:
        check_destination(html, [side for side in (before, after) if isinstance(side, Path)])
    compared: list[diffs.DiffSides] = []
    if isinstance(before, Path) and isinstance(after, Path):
        if thread and thread.lower() != PROFILE_THREAD:
            raise UsageError(f"The threads of profiles are pooled as {PROFILE_THREAD}, so --thread cannot choose one.")
        result = diffs.diff_folders(
            [before, after], reading_settings(config, dataset, flags), limit, where or (), fail_over, compared.append
        )
    elif flags:
        flag = next(iter(flags)).replace("_", "-")
        raise UsageError(f"--{flag} is for a diff of two paths. A dataset is read as its settings say.")
    else:
        workspace = open_store(out, config)
        if html:
            check_destination(html, local_inputs(workspace))
        result = diffs.diff(
            chosen_dataset(workspace, dataset), before, after, thread, limit, where or (), fail_over, compared.append
        )

    if html:
        from hang_assets.queries.diff_page import diff_page  # It would slow every other command's start.

        write_destination(html, diff_page(result, compared[0], [a, b]))
    for warning in result.warnings:
        warn(warning)
    if as_json:
        print_json(result)
    elif markdown:
        print(diff_markdown(result, fail_over))
    else:
        print_diff(result)
    fail_if_over([change for change in result.changes if change.kind == "regression"], fail_over)
