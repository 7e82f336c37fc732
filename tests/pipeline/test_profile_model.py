"""Whatever is done to a folder of profiles, each day's total is that of a very small model."""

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
from tests.support.stores import DAY, open_dataset, stored_totals

PLACES = st.tuples(st.sampled_from([DAY, DAY + dt.timedelta(days=1)]), st.sampled_from("abc"))


class Profiles(RuleBasedStateMachine):
    """A place is a day and a name, and a profile is its number of samples, which no other has."""

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.serial = itertools.count(100)
        self.root = self.folder / "in"
        self.files, self.counted = {}, {}

    def teardown(self):
        shutil.rmtree(self.folder)

    def path(self, place):
        (folder := self.root / str(place[0])).mkdir(parents=True, exist_ok=True)
        return folder / f"{place[1]}.folded"

    @initialize()
    def start(self):
        self.write((DAY, "a"), then_run=True)

    @rule(place=PLACES, then_run=st.booleans())
    def write(self, place, then_run):
        samples = self.files[place] = next(self.serial)
        self.path(place).write_text(f"main;work {samples}\n")
        os.utime(self.path(place), (0, samples))
        if then_run:
            self.run()

    @precondition(lambda self: self.files)
    @rule(data=st.data(), target_place=PLACES, then_run=st.booleans())
    def move(self, data, target_place, then_run):
        place = data.draw(st.sampled_from(sorted(self.files)))
        self.path(place).rename(self.path(target_place))
        self.files[target_place] = self.files.pop(place)
        if then_run:
            self.run()

    @rule(place=PLACES)
    def delete(self, place):
        self.files.pop(place, None)
        self.path(place).unlink(missing_ok=True)

    @rule()
    def run(self):
        """A profile counts where it was last seen, until another is read in that place."""
        self.dataset = open_dataset(self.folder, "app", profiles=[str(self.root)])
        assert ingest(self.dataset).unreadable == {}
        elsewhere = {place: own for place, own in self.counted.items() if own not in self.files.values()}
        self.counted = elsewhere | self.files
        self.check()

    @precondition(lambda self: self.counted)
    @rule(data=st.data())
    def forget_and_delete(self, data):
        self.run()
        place = data.draw(st.sampled_from(sorted(self.counted)))
        remove_recordings(self.dataset, ForgetRequest(places=(str(self.path(place)),)))
        self.delete(place)
        del self.counted[place]
        self.check()

    def check(self):
        totals = Counter()
        for (day, _), samples in self.counted.items():
            totals[day] += samples
        assert stored_totals(self.dataset) == dict(totals)


TestProfiles = Profiles.TestCase
TestProfiles.settings = settings(max_examples=8, stateful_step_count=20)
