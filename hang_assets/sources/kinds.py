"""Each kind of recording declares its traits here. Reports are read from where pings are."""

from typing import Literal

from msgspec.structs import replace

from hang_assets.stacks.measures import is_level
from hang_assets.stacks.traits import Traits

SourceKind = Literal["pings", "reports", "daily_files", "profiles"]

_TRAITS: dict[SourceKind, Traits] = {
    "pings": Traits(
        recordings="pings",
        exposure="ping",
        has_clients=True,
        has_single_events=True,
        has_duration_limits=True,
        arrives_late=True,
        default_rules="firefox",
    ),
    "reports": Traits(
        recordings="reports", exposure="ping", has_clients=True, has_single_events=True, observes_quiet_time=True
    ),
    "daily_files": Traits(recordings="daily files", exposure="day", is_trimmed=True, default_rules="firefox"),
    "profiles": Traits(recordings="profiles", exposure="profile"),
}


def traits_of(kind: SourceKind, measure: str = "") -> Traits:
    """A profile that is read for its hangs has single events, though its other measures are sums."""
    if measure.startswith("hangs"):
        return replace(_TRAITS[kind], has_single_events=True, observes_quiet_time=True)
    return replace(_TRAITS[kind], is_level=is_level(measure))
