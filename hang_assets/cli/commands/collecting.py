"""Define the `collect` command."""

from contextlib import suppress
from typing import Annotated

import typer

from hang_assets.cli.commands.serving import LOOPBACK
from hang_assets.cli.options import Config, Out, Port
from hang_assets.cli.printing import note
from hang_assets.warehouse.format import prepare_store

COLLECTOR_PORT = 4040
"""Pyroscope's agents send to this port unless they are told another."""


def collect(
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen. It does not speak TLS.")] = LOOPBACK,
    port: Port = COLLECTOR_PORT,
    out: Out = None,
    config: Config = None,
) -> None:
    """Take uploads of pings and profiles over HTTP.

    Senders need the token in HANG_ASSETS_UPLOAD_TOKEN. If that is not set, one is made and printed once.
    """
    from hang_assets.collector.app import collector_app  # These would slow every other command's start.
    from hang_assets.collector.datasets import Datasets
    from hang_assets.collector.server import collect_garbage_often, collector_server, listen
    from hang_assets.collector.tokens import TOKEN_VARIABLE, upload_token

    datasets = Datasets(out, config)
    with listen(host, port) as listener, suppress(KeyboardInterrupt):
        prepare_store(datasets.store)
        token = upload_token(datasets.store)
        if token.new_text:
            note("Give senders this token, which is not shown again:")
            print(f"{TOKEN_VARIABLE}={token.new_text}", flush=True)
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        note(f"Collecting at {address}/upload/DATASET, and from Pyroscope's agents at {address} (Ctrl-C stops it)")
        collect_garbage_often()
        collector_server(collector_app(datasets, token)).run([listener])
