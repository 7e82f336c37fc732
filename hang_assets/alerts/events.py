"""What an alert is about, and when one is due."""

import datetime as dt
from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct

ConditionKind = Literal["blocking check", "warning", "run", "input", "regression"]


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
    """A regression that can no longer be followed has ceased to fail, and yet has not recovered."""


class Event(Condition, frozen=True, kw_only=True):
    """An event is a condition at the moment when it began or ceased to fail."""

    dataset: str
    time: dt.datetime


def changes(alerted: Mapping[str, Event], conditions: Iterable[Condition]) -> list[Condition]:
    """Return the conditions that have begun or ceased to fail, given the open alerts by key.

    What is no longer watched has ceased. A regression is the exception: it can drop out of the findings while a young
    day fills, and come back, so only its recovery ends its alert.
    """
    now = {condition.key: condition for condition in conditions}
    gone = [
        Condition(key=key, kind=event.kind, name=event.name, failing=False, date=event.date)
        for key, event in alerted.items()
        if key not in now and event.kind != "regression"
    ]
    return [condition for condition in now.values() if condition.failing != (condition.key in alerted)] + gone


def regression_key(finding_id: str) -> str:
    return f"finding {finding_id}"
