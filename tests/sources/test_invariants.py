"""The checks that follow every reader can fail."""

import dataclasses
import datetime as dt

import pytest

from hang_assets.errors import UnreadableInputError
from hang_assets.sources.origins import Origin
from hang_assets.sources.profilers.weighing.frames import address_frame
from hang_assets.sources.profiles import profile_row, tabulate_profile
from hang_assets.sources.tables import DayTables, PingRow
from hang_assets.stacks.profile import Frame, Profile, Sample
from hang_assets.stacks.ragged import Ragged

MAIN = Frame("main", "app", "src/main.c", 12, 3)
PROFILE = Profile("folded", "time", "ms", [Sample((MAIN,), 5)], measures=("time",))
PING = PingRow(1, 1, 1, None)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"unit": "bytes"}, "does not hold time in bytes"),
        ({"recorded": dt.datetime.fromisoformat("2026-04-01T00:00+02:00")}, "not in UTC"),
        ({"duration_ms": float("nan")}, "duration"),
        ({"samples": [Sample((), 1)]}, "stack is empty"),
        ({"samples": [Sample((MAIN,), -1)]}, "weight"),
        ({"samples": [Sample((MAIN,), 1.5)]}, "weight"),
        ({"samples": [Sample((MAIN,), 2**56)] * 2}, "add up"),
        ({"samples": [Sample((MAIN,), 1, 1, (("b", ""), ("a", "")))]}, "out of order"),
        ({"samples": [Sample((Frame(""),), 1)]}, "no name"),
        ({"samples": [Sample((Frame("f", line=2**31),), 1)]}, "out of range"),
        ({"labels": {"host": "\udc80"}}, "not Unicode"),
    ],
)
def test_an_unsound_profile_is_refused(change, fault):
    PROFILE.check()
    with pytest.raises(UnreadableInputError, match=fault):
        dataclasses.replace(PROFILE, **change).check()


@pytest.mark.parametrize(
    ("in_hangs", "in_frames", "fault"),
    [
        ({"platform": [None]}, {}, "no platform"),
        ({"weight": [-1]}, {}, "below zero"),
        ({"thread": [None]}, {}, "no thread"),
        ({"stack": Ragged.from_lists([[1]]).packed()}, {}, "not defined"),
        ({}, {"name": [None]}, "neither a name nor an address"),
        ({}, {"debug_id": ["A0"], "offset": [2**40]}, "out of range"),
    ],
)
def test_unsound_tables_are_refused(in_hangs, in_frames, fault):
    tables = tabulate_profile(PROFILE, PING)
    with pytest.raises(UnreadableInputError, match=fault):
        DayTables.of([PING], tables.hangs.to_pydict() | in_hangs, tables.frames.to_pydict() | in_frames)


def test_places_addresses_labels_and_duration_reach_the_tables():
    address = address_frame("/lib/libz.so", 0x1F, "000102030405060708090a0b0c0d0e0f10111213")
    labels = {"platform": "Linux", "host": "a", "release": "1"}
    profile = dataclasses.replace(PROFILE, samples=[Sample((MAIN, address), 5)], labels=labels, duration_ms=9.5)
    tables = tabulate_profile(profile, profile_row(profile, 1, Origin.of(1, {}, {"release": "2"})))
    assert [tuple(row.values()) for row in tables.frames.to_pylist()] == [
        ("main", "app", "", None, "src/main.c", 12, 3),
        (None, "libz.so", "030201000504070608090A0B0C0D0E0F0", 0x1F, None, None, None),
    ]
    assert tables.pings.select(["platform", "labels", "usage_ms"]).to_pylist() == [
        {"platform": "Linux", "labels": '{"host":"a","release":"2"}', "usage_ms": 9.5}
    ]
