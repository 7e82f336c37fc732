"""A request says what the user wants of a profile."""

from collections.abc import Sequence
from typing import NamedTuple

from hang_assets.errors import UnreadableInputError
from hang_assets.stacks.units import MICROSECONDS_PER_MS


class Request(NamedTuple):
    measure: str | None
    """None asks for the file's default measure."""
    hang_threshold_ms: float

    def choose_measure(self, offered: Sequence[str], holder: str, why_no_hangs: str) -> str:
        """Return the wanted measure, or else the first one offered. `holder` names the file in the refusal."""
        if self.measure is None:
            return offered[0]
        if self.measure not in offered:
            reason = f" ({why_no_hangs})" if self.measure == "hangs" else ""
            raise UnreadableInputError(
                f"{holder} has no measure '{self.measure}'{reason}; it has: {', '.join(offered)}"
            )
        return self.measure

    def is_hang(self, microseconds: float) -> bool:
        return microseconds > self.hang_threshold_ms * MICROSECONDS_PER_MS
