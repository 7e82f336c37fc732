"""The kinds of input that a dataset's settings can name, and the traits of each."""

from typing import Literal

from msgspec.structs import replace

from hang_assets.stacks.traits import Traits

SourceKind = Literal["pings", "daily_files", "profiles"]

_TRAITS: dict[SourceKind, Traits] = {
    "pings": Traits(
        recordings="pings",
        exposure="ping",
        has_clients=True,
        has_single_events=True,
        has_duration_limits=True,
        arrives_late=True,
    ),
    "daily_files": Traits(recordings="daily files", exposure="day", is_trimmed=True),
    "profiles": Traits(recordings="profiles", exposure="profile"),
}


def traits_of(kind: SourceKind, measure: str = "") -> Traits:
    """A profile that is read for its hangs has single events, though its other measures are sums."""
    return replace(_TRAITS[kind], has_single_events=True) if measure.startswith("hangs") else _TRAITS[kind]
