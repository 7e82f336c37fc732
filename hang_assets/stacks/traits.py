"""What a source declares of itself. After ingestion, code asks for a trait and never for a source's name."""

from typing import Literal

from msgspec import Struct

Exposure = Literal["ping", "profile", "day"]


class Traits(Struct, frozen=True, kw_only=True):
    recordings: str
    """What people call the recordings, such as `pings`."""
    exposure: Exposure
    """What a rate is divided by where the recordings state nothing better."""
    has_clients: bool = False
    """Whether recordings come from many clients, each of which may send many."""
    has_single_events: bool = False
    """Whether a row is one hang with its own duration, rather than a sum."""
    has_duration_limits: bool = False
    """Whether the rules' limits on a hang's duration apply."""
    is_trimmed: bool = False
    """Whether the stacks were trimmed before they reached us."""
    is_level: bool = False
    """Whether a weight is how much was held at one moment, so that it does not add up over a day's recordings."""
    arrives_late: bool = False
    """Whether a day's recordings keep arriving for days after it."""
    observes_quiet_time: bool = False
    """Whether a recording comes even when nothing hung, so that its observed time gives a true rate of hangs."""
    default_rules: str = "profiles"
    """The preset for a dataset whose settings name none."""

    @property
    def has_recordings(self) -> bool:
        """Whether single recordings are known, rather than a day's sums."""
        return self.exposure != "day"
