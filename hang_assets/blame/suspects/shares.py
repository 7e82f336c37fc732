"""Work out how much of a change each function holds, and how likely the change is to enter the call tree there.

In this tree `render` regressed by 40 ms. All four functions above it or below it hold the whole of that:

    main      1000 -> 1040    It grew by 4%, so it is merely on the way.
      page     100 ->  140    It is the caller through which the added time came.
        render  40 ->   80    It is the finding's own function.
          escape 5 ->   45    It grew even more steeply.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from hang_assets.history.summing.inclusive import each_once
from hang_assets.stacks.columns import NONE, Floats, Ints, Mask, encode, sum_by
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.naming import hotspot_name
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import ThreadProfile

RELATIVE_WEIGHT = 0.7
"""A caller or callee that holds all of the change, and grew as steeply, counts this much of the function itself."""
STEEPEST = 1.35
"""Growing more steeply than the function itself counts up to this ratio. Of two like edits, the function's wins."""
CALLER_WEIGHT = 0.5
"""The direct caller decides how often the function runs, so it counts this much however little it grew."""
LEAST_SHARE = 0.25


@dataclass(frozen=True)
class ChangedFunction:
    name: str
    file: str | None
    line: int | None
    is_dependency: bool
    share: float
    """This much of the change is in stacks that hold the function."""
    weight: float
    """It is 1 for the finding's own function, and less where the change is less likely to enter."""
    is_caller: bool


class _NamedFunctions(NamedTuple):
    """The pieces of a day share their functions, so this is worked out once for them all."""

    functions: Functions
    spelled: list[str]
    rows: Ints
    names: list[str]
    """These are the distinct ones of `spelled`, and `rows` point to them."""
    is_noise: Mask
    is_dependency: Mask

    @staticmethod
    def of(functions: Functions, rules: Rules) -> "_NamedFunctions":
        spelled = [hotspot_name(name) for name in functions.names.to_pylist()]
        rows, names = encode(pa.array(spelled, pa.large_string()))
        marks = rules.noise_classes(functions) != NONE, rules.dependencies.matches(functions)
        return _NamedFunctions(functions, spelled, rows, names.to_pylist(), *marks)


@dataclass
class NeighbourSums:
    """These are the sums, over one side's stacks, of the functions that share a stack with the changed one."""

    function: str
    total: float = 0
    inclusive: Counter[str] = field(default_factory=Counter)
    shared: Counter[str] = field(default_factory=Counter)
    """This is the part of `inclusive` in stacks that also hold the changed function."""
    calling: Counter[str] = field(default_factory=Counter)
    """This is the part of `shared` in which the function is the nearest caller that is the application's own."""
    places: dict[str, tuple[str | None, int | None]] = field(default_factory=dict)
    dependencies: set[str] = field(default_factory=set)
    _named: _NamedFunctions | None = None

    def add(self, profile: ThreadProfile, rules: Rules) -> None:
        """Add a profile, or a piece of one."""
        functions, stacks, weights = profile.functions, profile.signatures, profile.weights
        if not self._named or self._named.functions is not functions:
            self._named = _NamedFunctions.of(functions, rules)
        _, spelled, rows, names, is_noise, is_dependency = self._named
        is_changed = (rows == (names.index(self.function) if self.function in names else NONE)).take(stacks.values)
        # Frames that no occurrence of the changed function precedes are above it.
        seen = np.cumsum(is_changed)
        is_above = seen == stacks.spread(np.append(0, seen)[stacks.starts])
        holds = stacks.row_sums(is_changed) > 0
        callers = stacks.last_where(is_above & ~(is_noise | is_dependency).take(stacks.values))
        called = holds & (callers >= 0)

        self.total += float(weights.sum())
        named = stacks.map(rows)
        _count(self.inclusive, names, _inclusive(named, weights, len(names)))
        _count(self.shared, names, _inclusive(named, weights * holds, len(names)))
        _count(self.calling, names, sum_by(named.values[callers[called]], weights[called], len(names)))
        files, lines = functions.places()
        for row in np.unique(stacks.take(np.flatnonzero(holds & (weights > 0))).values).tolist():
            if not is_noise[row] or spelled[row] == self.function:
                self.places.setdefault(spelled[row], (files[row].as_py(), lines[row].as_py()))
            if is_dependency[row]:
                self.dependencies.add(spelled[row])


def changed_functions(before: NeighbourSums, after: NeighbourSums, ratio: float | None) -> list[ChangedFunction]:
    """List the functions that hold a fair part of the change, the weightiest first.

    `ratio` is the finding's, so that the shares are of the change that it reports, whatever its exposure is.
    """
    own = before.function
    was, now = before.inclusive[own], after.inclusive[own]
    scale = ratio * was / now if ratio and was and now else (before.total - was or 1) / (after.total - now or 1)
    if not (change := now * scale - was):
        return []

    def steepness(name: str) -> float:
        old, new = before.inclusive[name], after.inclusive[name] * scale
        return max((new - old) * float(np.sign(change)), 0) / max(old, new)

    def share_of(old: Counter[str], new: Counter[str], name: str) -> float:
        return min(max((new[name] * scale - old[name]) / change, 0), 1)

    found = []
    for name, place in (before.places | after.places).items():
        if (share := share_of(before.shared, after.shared, name)) >= LEAST_SHARE:
            as_relative = RELATIVE_WEIGHT * share * min(steepness(name) / steepness(own), STEEPEST)
            as_caller = CALLER_WEIGHT * share_of(before.calling, after.calling, name)
            is_dependency = name in before.dependencies or name in after.dependencies
            weight = 1 if name == own else max(as_relative, as_caller)
            found.append(ChangedFunction(name, *place, is_dependency, share, weight, as_caller >= CALLER_WEIGHT / 2))
    return sorted(found, key=lambda function: (-function.weight, function.name))


def _inclusive(stacks: Ragged, weights: Ints, functions: int) -> Floats:
    """Sum the weight of the stacks that hold each function. Recursion counts once."""
    held = Ragged.concat([each_once(slab) for _, slab in stacks.slabs()])
    return sum_by(held.values, held.spread(weights.astype(np.float64)), functions)


def _count(counter: Counter[str], names: list[str], amounts: Iterable[float]) -> None:
    counter.update({name: int(amount) for name, amount in zip(names, amounts, strict=True) if amount})
