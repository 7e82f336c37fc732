"""These are the options that several commands share, so that they are spelled and explained alike."""

import datetime as dt
import re
from pathlib import Path
from typing import Annotated, Any

import typer

from hang_assets.clock import dates_between, parse_date
from hang_assets.errors import UsageError
from hang_assets.stacks.measures import MEASURES


def date_option(*names: str, help: str) -> Any:
    def parse(text: str) -> dt.date:
        try:
            return parse_date(text)
        except UsageError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(*names, parser=parse, metavar="DATE", help=help)


def chosen_dates(date: dt.date | None, to: dt.date | None) -> list[dt.date]:
    """List the build dates that `--date` and `--to` name, which are none without them."""
    if to and (not date or to < date):
        raise UsageError("--to needs a --date that is not after it.")
    return dates_between(date, to or date) if date else []


def _share(text: str) -> float:
    if not (percent := re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*%?\s*", text)):
        raise typer.BadParameter(f"{text!r} is not a percentage. Write it as 2.5%.")
    return float(percent[1]) / 100


Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Where results are kept.  [default: hang-data]")]
Config = Annotated[Path | None, typer.Option(metavar="FILE", help="The settings file.  [default: hang-assets.toml]")]
DatasetName = Annotated[str | None, typer.Option("--dataset", metavar="NAME", help="Which dataset.")]
Thread = Annotated[str | None, typer.Option(metavar="NAME", help="One thread, by its name or tag (Gecko or main).")]
BuildDate = Annotated[
    dt.date | None, date_option("--date", help="The build date.  [default: the newest with enough to show]")
]
Where = Annotated[
    list[str] | None, typer.Option(metavar="KEY=VALUE", help="Only the recordings with this label. May be repeated.")
]
FailOver = Annotated[
    float | None,
    typer.Option(
        parser=_share,
        metavar="PERCENT",
        help="Exit with status 3 if a regression adds more than this share of its thread's total.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
Host = Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen. There is no login.")]
Port = Annotated[int, typer.Option(min=0, max=65535, metavar="NUMBER", help="The port to listen on.")]
MeasureName = Annotated[
    str | None,
    typer.Option(parser=str.lower, metavar="NAME", help=f"What to read from profiles, such as {', '.join(MEASURES)}."),
]
RulesName = Annotated[str | None, typer.Option(metavar="NAME_OR_FILE", help="A preset, or a rules file.")]
LastDate = Annotated[dt.date | None, date_option(help="The last build date of the range.")]
HangThreshold = Annotated[
    float | None,
    typer.Option(metavar="MS", help="With --measure hangs, the shortest task that is one.  [default: 128]"),
]
