"""Trim a symbolicated stack to its signature. Stacks are root first, so a frame's callee is at the next position."""

from dataclasses import dataclass

import numpy as np

from hang_assets.stacks.columns import NONE, Ints, Mask, index_ranges
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Pattern, Rules


@dataclass(frozen=True)
class Trimmer:
    """The rules are evaluated once for each value that the stacks can hold."""

    event_loop: Mask
    ends_foreign_tail: Mask
    script: Mask
    engine: Mask
    engine_exit: Mask
    bridge: list[Mask]

    @staticmethod
    def of(rules: Rules, functions: Functions, function_of_value: Ints) -> "Trimmer":
        def matches(pattern: Pattern) -> Mask:
            return pattern.matches(functions)[function_of_value]

        trim = rules.trim
        script = matches(trim.script) & matches(Pattern(libs=("",)))
        own = rules.is_own(functions)[function_of_value] & ~matches(trim.interposed)
        return Trimmer(
            event_loop=matches(trim.event_loop),
            ends_foreign_tail=own | script if trim.script_ends_foreign_tail else own,
            script=script,
            engine=matches(trim.engine),
            engine_exit=script | matches(trim.engine_exit),
            bridge=[matches(pattern) for pattern in trim.bridge],
        )

    def trim(self, stacks: Ragged) -> Ragged:
        """The marking rules all see the stack as the event-loop cut left it, so their order does not matter."""
        loops = stacks.last_where(self.event_loop.take(stacks.values))
        stacks = stacks.narrowed(np.maximum(loops + 1, stacks.starts), stacks.ends)
        scripts = np.flatnonzero(self.script.take(stacks.values))
        leaves = stacks.ends[np.searchsorted(stacks.ends, scripts, side="right")] - 1
        keep = np.ones(len(stacks.values), np.bool_)
        keep[self._foreign_tails(stacks)] = False
        keep[self._engine_runs(stacks.values, scripts, leaves)] = False
        keep[self._bridges(stacks.values, scripts, leaves)] = False
        return stacks.filter(keep)

    def _foreign_tails(self, stacks: Ragged) -> Ints:
        """Past the last frame of ours, only the call that left our code stays."""
        last = stacks.last_where(self.ends_foreign_tail.take(stacks.values))
        return index_ranges(last + 2, np.where(last == NONE, 0, np.maximum(stacks.ends - last - 2, 0)))

    def _engine_runs(self, values: Ints, scripts: Ints, leaves: Ints) -> Ints:
        """Find the engine frames that lead from a script to another script, or to an exit."""
        stops = np.append(np.flatnonzero(~self.engine.take(values)), len(values))
        ends = np.minimum(stops[np.searchsorted(stops, scripts, side="right")], leaves)
        # Runs that overlap share their end, so the first of them covers the rest.
        runs = (ends > scripts + 1) & self.engine_exit[values[ends]]
        ends, first = np.unique(ends[runs], return_index=True)
        starts = scripts[runs][first] + 1
        return index_ranges(starts, ends - starts)

    def _bridges(self, values: Ints, scripts: Ints, leaves: Ints) -> Ints:
        """Find the fixed frames between a script and the native code that it calls."""
        scripts = scripts[scripts + len(self.bridge) < leaves]
        for step, matches in enumerate(self.bridge, start=1):
            scripts = scripts[matches[values[scripts + step]]]
        return index_ranges(scripts + 1, np.full(len(scripts), len(self.bridge)))
