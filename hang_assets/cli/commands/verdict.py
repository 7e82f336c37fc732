"""Define the `verdict` command."""

from typing import Annotated

import typer

from hang_assets.cli.opening import chosen_dataset, open_store
from hang_assets.cli.options import AsJson, Config, DatasetName, Out, Thread, Where
from hang_assets.cli.printing import print_json
from hang_assets.queries import verdict as verdicts
from hang_assets.text import printable


def verdict(
    subject: Annotated[
        str,
        typer.Argument(
            metavar="FUNCTION_OR_BUG",
            help="A function or a part of its name, a hotspot's or finding's id, a bug, or [bhr:TEXT].",
        ),
    ],
    since: Annotated[
        str | None,
        typer.Option(
            metavar="DATE_OR_RELEASE",
            help="The first build date or release with the change.  [default: the bug's fixed_in]",
        ),
    ] = None,
    thread: Thread = None,
    where: Where = None,
    dataset: DatasetName = None,
    as_json: AsJson = False,
    out: Out = None,
    config: Config = None,
) -> None:
    """Say what became of a hotspot, function or bug.

    It is fixed, reduced, moved, unchanged, worse, or too early to tell. The text is for pasting into a bug.
    """
    judged = verdicts.verdict(chosen_dataset(open_store(out, config), dataset), subject, since, thread, where or ())
    if as_json:
        print_json(judged)
    else:
        print(*map(printable, judged.text.split("\n")), sep="\n")
