"""A build stopped just before any one of its renames, the only moments at which what is stored changes."""

import errno
import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

from hang_assets.pipeline.ingestion import ingest
from hang_assets.pipeline.rollups.timeseries import publish_current
from hang_assets.planning.days import why_out_of_date
from hang_assets.warehouse.history import History
from tests.support.pings import hang, ping, write_pings, write_symbols
from tests.support.stores import DAY, build_days, open_dataset, published_bytes

FINISHED, STOPPED = 0, 9


def kill():
    os._exit(STOPPED)


def fill_disk():
    raise OSError(errno.ENOSPC, "No space left on device")


def build_until(folder, rename_number, stop):
    """In a child process, so that a kill leaves behind whatever a real one would."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    renames, replace = itertools.count(), Path.replace
    Path.replace = lambda path, target: stop() if next(renames) >= rename_number else replace(path, target)
    try:
        build_days(folder)
    except OSError:
        os._exit(STOPPED)
    except BaseException:  # noqa: BLE001
        os._exit(1)
    os._exit(FINISHED)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(("redo", "stop", "stride"), [(False, kill, 2), (True, kill, 1), (True, fill_disk, 3)])
def test_the_next_run_finishes_the_job(tmp_path, redo, stop, stride):
    out, before = tmp_path / "out", tmp_path / "before"
    write_symbols(tmp_path / "symbols", "FUNC 0 10 0 Work()")
    write_pings(tmp_path / "pings/a.jsonl", [ping(hang("a", 1), hang("b", 1))])
    if redo:
        build_days(tmp_path)
        write_pings(tmp_path / "pings/late.jsonl", [ping(hang("c", 2))])
    out.mkdir(exist_ok=True)
    shutil.copytree(out, before)
    earlier = published_bytes(out)
    build_days(tmp_path)
    final = published_bytes(out)
    assert json.loads(final["hangs_main_current.json"])["leafGroups"]["Gecko"][0]["totalCount"] == 2 + redo

    for rename_number in itertools.count(step=stride):
        shutil.rmtree(out)
        shutil.copytree(before, out)
        if (status := build_until(tmp_path, rename_number, stop)) == FINISHED:
            break
        assert status == STOPPED
        files = published_bytes(out)
        assert files.keys() >= earlier.keys()
        assert all(content in (earlier.get(name), final[name]) for name, content in files.items())
        dataset = open_dataset(tmp_path)
        ingest(dataset)
        if why_out_of_date(dataset, dataset.manifest(), DAY):
            build_days(tmp_path)
        publish_current(History(dataset))
        assert published_bytes(out) == final
        assert sorted(path.name for path in dataset.store.published.iterdir()) == list(final)
    assert rename_number > 20
