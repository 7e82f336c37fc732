"""Whatever is done to the input, and whenever runs come, each day's total is that of a very small model."""

import datetime as dt
import itertools
import os
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from hang_assets.pipeline.forgetting.removal import remove_recordings
from hang_assets.pipeline.forgetting.selection import ForgetRequest
from hang_assets.pipeline.ingestion import ingest
from hang_assets.sources.pings.fields import ClientHasher
from hang_assets.warehouse.format import prepare_store
from tests.support.pings import hang, ping, uuid, write_pings
from tests.support.stores import DAY, open_dataset, stored_totals

DAYS = [DAY + dt.timedelta(days=n) for n in range(3)]
NAMES = st.sampled_from("abc")


class Model:
    """A file is a dict of (day, ms) by document id, and a document's client is its id modulo 2."""

    def __init__(self):
        self.counted, self.last_read, self.ever_read, self.barred = {}, {}, set(), set()

    def run(self, files):
        for name, content in files.items():
            if self.last_read.get(name) != content:
                self.counted |= {id: ping for id, ping in content.items() if id % 2 not in self.barred}
                self.ever_read |= {(name, *item) for item in content.items() if item[0] in self.counted}
        self.last_read |= files

    def forget(self, is_taken):
        self.counted = {id: ping for id, ping in self.counted.items() if not is_taken(id, ping)}
        self.ever_read = {read for read in self.ever_read if read[1] in self.counted}


class Ingestion(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.dataset, self.model = open_dataset(self.folder), Model()
        self.files = {}
        self.durations = itertools.count(200)

    def teardown(self):
        shutil.rmtree(self.folder)

    def path(self, name):
        return self.folder / "pings" / name

    @initialize()
    def start(self):
        self.write("a", {1: DAYS[0], 2: DAYS[0], 3: DAYS[1]}, keeps_the_rest=False, then_run=True)

    @rule(
        name=NAMES,
        days=st.dictionaries(st.integers(1, 5), st.sampled_from(DAYS), min_size=1, max_size=3),
        keeps_the_rest=st.booleans(),
        then_run=st.booleans(),
    )
    def write(self, name, days, keeps_the_rest, then_run):
        earlier = self.files.get(name, {}) if keeps_the_rest else {}
        self.put(name, earlier | {id: (day, next(self.durations)) for id, day in days.items()})
        rows = [
            ping(hang("f", ms=ms), date=day, document=id, client=id % 2) for id, (day, ms) in self.files[name].items()
        ]
        write_pings(self.path(name), rows)
        if then_run:
            self.run()

    @precondition(lambda self: self.files)
    @rule(data=st.data(), target_name=NAMES)
    def rename(self, data, target_name):
        name = data.draw(st.sampled_from(sorted(self.files)))
        self.put(target_name, self.files[name], leaving=name)
        self.path(name).rename(self.path(target_name))
        # It gets a new time, as a copy would. A file that is merely moved has tests of its own.
        os.utime(self.path(target_name), (0, next(self.durations)))

    def put(self, name, content, leaving=None):
        """Which of two versions in one run wins is not promised, so a run comes between them."""
        unread = (own for other, own in self.files.items() if self.model.last_read.get(other) != own)
        if any(own.get(id, ping) != ping for own in unread for id, ping in content.items()):
            self.run()
        self.files.pop(leaving, None)
        self.files[name] = content

    @rule(name=NAMES)
    def delete(self, name):
        self.files.pop(name, None)
        self.path(name).unlink(missing_ok=True)

    @rule()
    def run(self):
        assert ingest(self.dataset).unreadable == {}
        self.model.run(self.files)
        self.check()

    @rule(name=NAMES)
    def forget_a_file(self, name):
        """Nothing is promised of a file that was forgotten once, and whose pings came back under another name."""
        counted = self.model.last_read.get(name, {}).items() & self.model.counted.items()
        if any((name, *item) not in self.model.ever_read for item in counted):
            return
        remove_recordings(self.dataset, ForgetRequest(places=(str(self.path(name)),)))
        self.model.forget(lambda id, ping: (name, id, ping) in self.model.ever_read)
        self.check()

    @rule(day=st.sampled_from(DAYS))
    def forget_a_day(self, day):
        remove_recordings(self.dataset, ForgetRequest(dates=frozenset([day])))
        self.model.forget(lambda id, ping: ping[0] == day)
        self.check()

    @rule(client=st.integers(0, 1))
    def forget_a_client(self, client):
        hashed = ClientHasher(prepare_store(self.dataset.workspace.store))(uuid(client))
        remove_recordings(self.dataset, ForgetRequest(clients=frozenset([hashed])))
        self.model.forget(lambda id, ping: id % 2 == client)
        self.model.barred.add(client)
        self.check()

    def check(self):
        totals = Counter()
        for day, ms in self.model.counted.values():
            totals[day] += ms
        assert stored_totals(self.dataset) == dict(totals)


def test_forgetting_a_file_spares_what_its_copy_held_before():
    machine = Ingestion()
    machine.start()
    machine.write("c", {1: DAYS[0]}, keeps_the_rest=False, then_run=True)
    machine.put("a", machine.files["c"], leaving="c")
    machine.path("c").rename(machine.path("a"))
    machine.run()
    machine.forget_a_file("c")
    assert set(machine.model.counted) == {2, 3}
    machine.teardown()


TestIngestion = Ingestion.TestCase
TestIngestion.settings = settings(max_examples=8, stateful_step_count=20)
