"""Define the `top` command."""

from typing import Annotated

import typer

from hang_assets.cli.opening import chosen_dataset, open_store
from hang_assets.cli.options import AsJson, BuildDate, Config, DatasetName, Out, Thread, Where
from hang_assets.cli.printing import note, print_json
from hang_assets.cli.reports.top import print_top
from hang_assets.queries.top import top_hotspots
from hang_assets.warehouse.history import History


def top(
    date: BuildDate = None,
    thread: Thread = None,
    where: Where = None,
    limit: Annotated[int, typer.Option(min=1, metavar="N", help="How many for each thread.")] = 15,
    dataset: DatasetName = None,
    as_json: AsJson = False,
    out: Out = None,
    config: Config = None,
) -> None:
    """List a day's heaviest hotspots."""
    chosen = chosen_dataset(open_store(out, config), dataset)
    hotspots = top_hotspots(chosen, date, thread, limit, where or ())
    if as_json:
        print_json(hotspots)
    elif hotspots:
        note(f"Build date {hotspots[0].date}" + (f", with {' '.join(where)}" if where else ""))
        print_top(hotspots, History(chosen).days[hotspots[0].date].raw.traits)
    else:
        note("That day has no stacks.")
