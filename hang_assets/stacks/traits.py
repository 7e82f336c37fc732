"""A source declares its traits. After ingestion, code asks for a trait and never for a source's name."""

from typing import Literal

from msgspec import Struct

Exposure = Literal["ping", "profile", "day"]


class Traits(Struct, frozen=True, kw_only=True):
    recordings: str
    """People call the recordings this, such as `pings`."""
    exposure: Exposure
    """A rate is divided by this where the recordings state nothing better."""
    has_clients: bool = False
    """Recordings come from many clients, each of which may send many."""
    has_single_events: bool = False
    """A row is one hang with its own duration, rather than a sum."""
    has_duration_limits: bool = False
    """The rules' limits on a hang's duration apply."""
    is_trimmed: bool = False
    """The stacks were trimmed before they reached us."""
    is_level: bool = False
    """A weight is how much was held at one moment, so that it does not add up over a day's recordings."""
    arrives_late: bool = False
    """A day's recordings keep arriving for days after it."""
    observes_quiet_time: bool = False
    """A recording comes even when nothing hung, so that its observed time gives a true rate of hangs."""
    default_rules: str = "profiles"
    """A dataset whose settings name no rules gets this preset."""

    @property
    def has_recordings(self) -> bool:
        """Say whether single recordings are known, rather than a day's sums."""
        return self.exposure != "day"

    @property
    def counts_hangs(self) -> bool:
        """Say whether a row's count is of hangs, rather than of samples or allocations."""
        return self.has_single_events or not self.has_recordings
