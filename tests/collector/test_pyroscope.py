"""Requests in the shapes that each agent's source builds. tests/service runs two of the real agents."""

import gzip
import time

import pytest

from hang_assets.collector.pyroscope import AgentProfile, PushRequest, measures_by_dataset
from tests.sources.profilers.pprof_files import GO_BLOCK, pprof
from tests.sources.profilers.profile_files import fixture, read

PUSH = "/push.v1.PusherService/Push"
CPU = pprof("cpu/nanoseconds", [("main;work", [2_000_000])])
NOW = 1_775_044_800


@pytest.fixture(autouse=True)
def _any_date_is_past(monkeypatch):
    monkeypatch.setenv("HANG_ASSETS_TODAY", "2099-01-01")


def push(profile, sample_id="1", **labels):
    request = PushRequest()
    series = request.series.add()
    for name, value in labels.items():
        series.labels.add(name=name, value=value)
    series.samples.add(raw_profile=profile, id=sample_id)
    return request.SerializeToString()


def test_python_ruby_rust_and_dotnet_push(collector):
    labels = {"__name__": "process_cpu", "service_name": "Shop.API", "release": "1.0"}
    collector.post(PUSH, gzip.compress(push(CPU, **labels)), headers={"Content-Encoding": "gzip"})
    collector.post(PUSH, push(gzip.compress(CPU), **labels))
    collector.post(PUSH, push(CPU, "from another process", **labels))
    collector.post(PUSH, push(CPU, **labels | {"__name__": "gc"}))
    assert collector.dataset_names() == ["shop-api-cpu", "shop-api-gc"]
    assert collector.top("shop-api-cpu") == {"work": 4}
    assert collector.labels("shop-api-cpu") == [{"service_name": "Shop.API", "release": "1.0"}] * 2


def test_node_sends_the_profile_as_the_body(collector):
    query = {"name": "web{region=eu,cities=Oslo,Rome}", "from": NOW, "until": NOW + 10, "format": "pprof"}
    for start in (NOW, NOW, NOW + 10):
        collector.post("/ingest", gzip.compress(CPU), params=query | {"from": start})
    assert collector.labels("web-cpu") == [{"service_name": "web", "region": "eu", "cities": "Oslo,Rome"}] * 2
    assert [str(date) for date in collector.build("web-cpu").manifest().days] == ["2026-04-01"]


def test_go_sends_forms_and_each_type_gets_its_dataset(collector):
    def send(profile, config=b"{}"):
        query = {"name": "shop{__session_id__=5f}", "from": NOW * 10**9, "until": time.time_ns(), "spyName": "gospy"}
        collector.post("/ingest", params=query, files={"profile": profile, "sample_type_config": config})

    for name in ("cpu", "allocs_1", "block", "mutex"):
        send(fixture(f"shop_{name}.pb.gz"))
    idle = pprof(GO_BLOCK, [])
    send(idle, b'{"delay":{"display-name":"mutex_duration"}}')
    assert collector.dataset_names() == ["shop-alloc", "shop-contention", "shop-cpu", "shop-heap", "shop-waits"]
    assert collector.labels("shop-contention") == [{"service_name": "shop"}] * 2
    allocated = read(fixture("shop_allocs_1.pb.gz"), "allocated")
    assert sum(collector.top("shop-alloc").values()) == sum(sample.weight for sample in allocated.samples)


def test_java_sends_jfr_in_a_form(collector):
    query = {"name": "bank{env=prod}", "from": NOW, "until": NOW + 10, "format": "jfr"}
    collector.post("/ingest", params=query, files={"jfr": fixture("jdk17_stalls.jfr.gz"), "labels": b"\n\0"})
    assert collector.top("bank-cpu")


def test_what_is_no_agents_request_is_refused(collector):
    assert "name" in collector.post("/ingest", CPU, 400)
    assert "format" in collector.post("/ingest?name=a&format=trie", CPU, 400)
    assert "no part" in collector.post("/ingest?name=a", status=400, files={"other": CPU})
    assert "form" in collector.post("/ingest?name=a", CPU, 400, headers={"Content-Type": "multipart/form-data"})
    assert "protobuf" in collector.post(PUSH, b"{}", 400)
    assert "service_name" in collector.post(PUSH, push(CPU), 400)
    assert "cannot be read" in collector.post(PUSH, push(CPU, service_name="a") + push(CPU[:-3], service_name="b"), 400)
    assert "expands" in collector.post(PUSH, push(gzip.compress(bytes(2**20)) * 65, service_name="a"), 413)
    assert not collector.dataset_names()


def test_any_application_gets_a_dataset_of_its_own_with_a_safe_name():
    names = ["../x", "9lives", "магазин", "склад", "a" * 60, "a" * 61]
    datasets = [next(iter(measures_by_dataset(AgentProfile(CPU, {"service_name": n}, ""), read(CPU)))) for n in names]
    assert datasets[:2] == ["x-cpu", "app-9lives-cpu"]
    assert len(set(datasets)) == len(names) and max(map(len, datasets)) == 40
