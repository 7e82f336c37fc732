import pytest

from hang_assets.queries.top import top_hotspots
from hang_assets.sources.profilers import read_profile
from tests.support.stores import build_days

# The scheduler can stretch any task into a hang, or keep the monitor from a sample.
pytestmark = pytest.mark.flaky(reruns=2)


def saved_profile(program):
    (path,) = (program.folder / "profiles").iterdir()
    with path.open("rb") as file:
        return read_profile(file)


def test_run_reads_the_profile_of_a_whole_program(program):
    source = """
        def load():
            with timed("load"):
                time.sleep(0.6)
        load()
    """
    program.run(source, "--profile", "profiles")
    dataset = build_days(program.folder, "wall", profiles=[str(program.folder / "profiles")])
    (hotspot,) = [row for row in top_hotspots(dataset, None, None, 99) if row.function.split()[0] == "load"]
    assert hotspot.total == pytest.approx(program.timed["load"], rel=0.25)


def test_it_samples_only_its_threads_to_its_depth_and_while_started(program):
    source = """
        done = threading.Event()
        def inner(): done.wait()
        worker = threading.Thread(target=inner, name="worker-1")
        worker.start()
        profiler = hang_monitor.Profiler([worker], depth=3, interval_ms=2)
        with timed("first"), profiler:
            time.sleep(0.2)
        time.sleep(0.5)
        with timed("second"), profiler:
            time.sleep(0.2)
        done.set()
        profiler.save("profiles")
    """
    samples = saved_profile(program.run(source, to=None)).samples
    heaviest = max(samples, key=lambda sample: sample.weight)
    assert [frame.name.split()[0] for frame in heaviest.stack] == ["inner", "Event.wait", "Condition.wait"]
    assert {dict(sample.annotations).get("thread", "worker") for sample in samples} == {"worker"}
    assert sum(sample.weight for sample in samples) / 1000 <= sum(program.timed.values())
