"""The ledger has a dataset's alerts, and what each channel has yet to be told.

Commands and the daemon share it, under one lock. Whichever sees a change first announces it, so nothing is said twice.
"""

import datetime as dt
import logging
from collections.abc import Iterable, Mapping

import msgspec
from msgspec import Struct

from hang_assets.alerts.channels import Channel, DeliveryError, configured_channels
from hang_assets.alerts.events import Condition, Event, changes
from hang_assets.alerts.messages import Message, compose, shortened
from hang_assets.errors import DamagedFileError
from hang_assets.storage.files import read_derived_json, read_json, write_json
from hang_assets.storage.locks import locked
from hang_assets.warehouse.paths import DatasetStore

log = logging.getLogger(__name__)

LOGGED_EVENTS = 2000
_REFUSALS_BEFORE_SHORTENING = 2
FORGET_CHANNEL_AFTER = dt.timedelta(days=30)


class Outbox(Struct):
    configured_on: dt.date
    """It is when a process last had the channel's URL. One that lacks it still leaves events here."""
    events: list[Event]
    refusals: int = 0
    """It counts the attempts that have failed since a message was last taken."""
    owners: tuple[str, ...] | None = None
    """These are its channel's, if that is some owners' own."""

    def add(self, events: Iterable[Event]) -> None:
        """GitHub and GitLab ignore the letter case of an owner, and so do we."""
        owners = {owner.casefold() for owner in self.owners or ()}
        self.events += [e for e in events if self.owners is None or owners.intersection(map(str.casefold, e.owners))]


class Ledger(Struct):
    open: dict[str, Event] = {}
    log: list[Event] = []
    outboxes: dict[str, Outbox] = {}

    @property
    def undelivered(self) -> int:
        """Count what the channels last in use are owed. One that was mistyped or replaced is worth no warning."""
        latest = max((outbox.configured_on for outbox in self.outboxes.values()), default=None)
        return len({event for box in self.outboxes.values() if box.configured_on == latest for event in box.events})


def read_ledger(store: DatasetStore) -> Ledger:
    """A damaged ledger must not silence alerts, so it reads as empty, and `announce` sets it aside."""
    return read_derived_json(store.alerts_file, Ledger) or Ledger()


def announce(
    store: DatasetStore,
    conditions: Iterable[Condition],
    owner_channels: Mapping[str, str] | None = None,
    withdrawn: Iterable[str] = (),
) -> list[Event]:
    """Log what has changed, and send each channel what it is owed. A channel that fails is tried at the next call.

    `conditions` is read under the lock, so a generator cannot announce a state older than the one last announced.
    The alerts whose keys are `withdrawn` end without a word.
    """
    now = dt.datetime.now(dt.UTC).replace(microsecond=0)
    channels = configured_channels(owner_channels)
    with locked(store.lock_file("alerts")):
        _set_aside_if_damaged(store)
        ledger = read_ledger(store)
        before = msgspec.json.encode(ledger)
        for key in withdrawn:
            ledger.open.pop(key, None)
        _add_channels(ledger, channels, now.date())
        events = [
            Event(**msgspec.structs.asdict(condition), dataset=store.name, time=now)
            for condition in changes(ledger.open, conditions)
        ]
        _log_events(ledger, events)
        if msgspec.json.encode(ledger) != before:
            write_json(store.alerts_file, ledger)
        for channel in channels:
            _deliver(store, ledger, channel)
    return events


def _set_aside_if_damaged(store: DatasetStore) -> None:
    try:
        read_json(store.alerts_file, Ledger)
    except DamagedFileError as error:
        store.alerts_file.replace(store.damaged_alerts_file)
        log.warning("%s. It is kept as %s, and open alerts are sent again.", error, store.damaged_alerts_file.name)


def _add_channels(ledger: Ledger, channels: list[Channel], today: dt.date) -> None:
    """A new channel is owed the open alerts, so that it never hears of a recovery alone."""
    for channel in channels:
        is_new = channel.id not in ledger.outboxes
        outbox = ledger.outboxes.setdefault(channel.id, Outbox(today, []))
        outbox.configured_on, outbox.owners = today, channel.owners
        if is_new:
            outbox.add(ledger.open.values())
    ledger.outboxes = {
        channel: outbox
        for channel, outbox in ledger.outboxes.items()
        if today - outbox.configured_on <= FORGET_CHANNEL_AFTER
    }


def _log_events(ledger: Ledger, events: list[Event]) -> None:
    for event in events:
        if event.failing:
            ledger.open[event.key] = event
        else:
            del ledger.open[event.key]
    ledger.log = (ledger.log + events)[-LOGGED_EVENTS:]
    for outbox in ledger.outboxes.values():
        outbox.add(events)


def _deliver(store: DatasetStore, ledger: Ledger, channel: Channel) -> None:
    outbox = ledger.outboxes[channel.id]
    for message in compose(outbox.events):
        try:
            _send(channel, message, outbox.refusals)
        except DeliveryError as error:
            log.warning("%s. Its alerts are kept, and sent later.", error)
            if outbox.refusals < _REFUSALS_BEFORE_SHORTENING:
                outbox.refusals += 1
                write_json(store.alerts_file, ledger)
            return
        outbox.refusals = 0
        for event in message.events:
            outbox.events.remove(event)
        write_json(store.alerts_file, ledger)


def _send(channel: Channel, message: Message, refusals: int) -> None:
    """A channel that takes other messages but never this one would otherwise be blocked by it for good."""
    try:
        channel.send(message)
    except DeliveryError:
        if refusals < _REFUSALS_BEFORE_SHORTENING:
            raise
        channel.send(shortened(message))
