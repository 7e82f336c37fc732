"""A finding says these things of the code behind it, and of what its team decided. `blame` works most out."""

import datetime as dt
from typing import Literal

from msgspec import Struct


class Bounds(Struct, frozen=True):
    """Bounds are the releases, or the builds, on either side of a change."""

    last_good: str
    first_bad: str


class Suspect(Struct, frozen=True):
    """A suspect is a commit that may have caused a change. Nothing here names its author."""

    commit: str
    summary: str
    reason: str
    """It is a phrase that a person can check, and its subject is the commit."""
    url: str | None = None


class CommitRange(Struct, frozen=True, kw_only=True):
    """A change lies in the commits after `last_good`, up to and including `first_bad`."""

    last_good: str | None = None
    first_bad: str | None = None
    """Both are revisions, and both are None where the range could not be found."""
    count: int | None = None
    approximate: bool = False
    """It is true where the range was taken from dates, for want of releases."""
    url: str | None = None
    note: str = ""
    """It says in whole sentences what was searched, and why there is no suspect if there is none."""


class Component(Struct, frozen=True):
    """This is where Bugzilla files the bugs of a source file."""

    product: str
    component: str


class Decision(Struct, frozen=True, kw_only=True):
    """A team decided this of a regression, in a `[[triage]]` table of its settings."""

    state: Literal["bug", "accepted", "muted"]
    bug: str | None = None
    until: dt.date | None = None
    reason: str = ""
    outgrown: bool = False
    """It is true once the regression has grown past what was decided on, which opens it again."""
