"""An alert is due when a condition begins or ceases to fail."""

import datetime as dt
from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct

ConditionKind = Literal["blocking check", "warning", "run", "input", "regression"]

_NO_LONGER_FOUND = (
    "It is no longer among the findings, since the data, the settings or the version of Hang Assets changed. "
    "That does not show that it was fixed."
)


class Condition(Struct, frozen=True, kw_only=True):
    """A condition is something that is watched, as it stands now."""

    key: str
    """It stays the same for as long as it is the same problem, whatever its figures."""
    kind: ConditionKind
    name: str
    """It names the check, job, file or function."""
    failing: bool
    date: dt.date | None = None
    detail: str = ""
    link: str = ""
    owners: tuple[str, ...] = ()
    """These own the code of a regression."""
    lapsed: bool = False
    """What can no longer be followed has ceased to fail, and yet has not recovered."""


class Event(Condition, frozen=True, kw_only=True):
    """An event is a condition at the moment when it began or ceased to fail."""

    dataset: str
    time: dt.datetime


def changes(alerted: Mapping[str, Event], conditions: Iterable[Condition]) -> list[Condition]:
    """Return the conditions that have begun or ceased to fail, given the open alerts by key.

    An alert that is no longer watched lapses, since nothing showed that it recovered. An unreadable file is watched
    only while it is unreadable, so there the absence is the recovery.
    """
    now = {condition.key: condition for condition in conditions}
    gone = [
        Condition(
            key=key,
            kind=event.kind,
            name=event.name,
            failing=False,
            date=event.date,
            detail=_NO_LONGER_FOUND if event.kind == "regression" else "",
            owners=event.owners,
            lapsed=event.kind != "input",
        )
        for key, event in alerted.items()
        if key not in now
    ]
    return [condition for condition in now.values() if condition.failing != (condition.key in alerted)] + gone


def regression_key(finding_id: str) -> str:
    return f"finding {finding_id}"
