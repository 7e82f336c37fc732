"""A real collector on loopback, in a thread of the test's own process."""

import os
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import httpx

from hang_assets.collector.app import collector_app
from hang_assets.collector.datasets import Datasets
from hang_assets.collector.server import collector_server, listen
from hang_assets.collector.tokens import TOKEN_VARIABLE, upload_token
from hang_assets.queries.top import top_hotspots
from hang_assets.stacks.labels import labels_from_text
from hang_assets.warehouse.format import prepare_store
from hang_assets.warehouse.ingested.parts import read_part
from hang_assets.warehouse.workspace import open_workspace
from tests.support.servers import LOOPBACK
from tests.support.stores import build_dataset

TOKEN = "a-token-for-tests"


@dataclass
class Collector:
    out: Path
    client: httpx.Client

    @property
    def address(self):
        return str(self.client.base_url).rstrip("/")

    def post(self, path, content=None, status=200, **options):
        response = self.client.post(path, content=content, **options)
        assert response.status_code == status, response.text
        return response.text

    def dataset_names(self):
        return sorted(open_workspace(self.out).settings.datasets)

    def segments(self):
        return sorted(self.out.glob("warehouse/*/uploads/*"))

    def build(self, name):
        """Build a dataset as `run` would, knowing only the store."""
        return build_dataset(lambda: open_workspace(self.out, workers=1).dataset(name))

    def top(self, name):
        return {hotspot.function: hotspot.total for hotspot in top_hotspots(self.build(name), None, None, 99)}

    def labels(self, name):
        """List the labels of each recording that counts."""
        dataset = self.build(name)
        pings = [read_part(dataset.store, part).pings for part in dataset.manifest().parts]
        return [labels_from_text(text) for table in pings for text in table["labels"].to_pylist()]


@contextmanager
def collecting(out, config=None):
    datasets = Datasets(out, config)
    prepare_store(datasets.store)
    with mock.patch.dict(os.environ, {TOKEN_VARIABLE: TOKEN}):
        server = collector_server(collector_app(datasets, upload_token(datasets.store)))
    server.config.loop = "asyncio"
    with listen(LOOPBACK, 0) as listener:
        address, headers = f"http://{LOOPBACK}:{listener.getsockname()[1]}", {"Authorization": f"Bearer {TOKEN}"}
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=address, headers=headers, trust_env=False, timeout=120, verify=False) as client:
                yield Collector(out, client)
        finally:
            server.should_exit = True
            thread.join()
