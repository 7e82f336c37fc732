"""Tell a script's anonymous functions apart by the named function that calls them.

    registerRoutes lib/routes.js:9            registerRoutes lib/routes.js:9
    └ forEach                            ->   └ forEach
      └ (anonymous) lib/routes.js:12            └ (anonymous) lib/routes.js:12 from registerRoutes

Their lines would tell them apart too, but only until the next edit above them.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.stacks.columns import NONE, Ints, encode, encode_rows, numbers
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.identity.scripts import split_script_frame
from hang_assets.stacks.interning import Numbering
from hang_assets.stacks.naming import hotspot_name
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import Calls

_ANONYMOUS = r"^(?:JS:[~^+*]?|\(anonymous\)|<(?:anonymous|lambda|genexpr|listcomp|dictcomp|setcomp)>|\{closure\}) "


class CallerNamer:
    """It gives each anonymous call and its caller a new call, numbered alike in all the stacks that it is shown."""

    def __init__(self, calls: Calls, rules: Rules) -> None:
        self._calls, self._pairs = calls, Numbering[tuple[int, int]]()
        functions = calls.functions
        files = functions.places()[0]
        has_file = numbers(files.is_valid())
        is_anonymous = numbers(pc.match_substring_regex(functions.names, _ANONYMOUS)) & has_file
        self._has_work = rules.names.relative_paths and is_anonymous.any()
        if self._has_work:
            is_anonymous &= ~numbers(pc.match_substring(functions.names, " from "))
            is_meaningful = rules.noise_classes(functions) == NONE
            self._needs_caller = is_anonymous & is_meaningful
            # Built-ins have no file, and are looked past, as other anonymous functions are.
            self._is_named = has_file & ~is_anonymous
            self._is_telling = is_meaningful & ~numbers(pc.starts_with(functions.names, "(minified "))
            self._is_dependency, self._file = rules.dependencies.matches(functions), encode(files)[0]

    def name(self, stacks: Ragged) -> Ragged:
        """Return the same stacks, as rows of what `calls` returns from now on."""
        if not self._has_work:
            return stacks
        function_at = self._calls.function.take(stacks.values)
        positions = np.flatnonzero(self._needs_caller.take(function_at))
        named = np.append(NONE, np.flatnonzero(self._is_named.take(function_at)))
        caller_at = named[np.searchsorted(named, positions) - 1]
        callees, callers = function_at[positions], function_at[caller_at]
        # Which function of the runtime or of a dependency runs a callback says nothing of it, and changes on upgrades.
        telling = self._is_telling[callers] & (
            ~self._is_dependency[callers] | (self._file[callers] == self._file[callees])
        )
        telling &= caller_at >= stacks.starts[np.searchsorted(stacks.ends, positions, side="right")]
        positions, callers = positions[telling], callers[telling]

        pair_of_position, examples = encode_rows(stacks.values[positions], callers)
        pairs = zip(stacks.values[positions[examples]].tolist(), callers[examples].tolist(), strict=True)
        values = stacks.values.copy()
        values[positions] = len(self._calls.function) + self._pairs.numbers(pairs)[pair_of_position]
        return Ragged(stacks.offsets, values)

    def calls(self) -> Calls:
        """Return the calls so far. Their functions are sorted, so later ones never change the order of these."""
        calls, functions = self._calls, self._calls.functions
        if not (pairs := self._pairs.keys()):
            return calls
        old_calls, callers = np.array(pairs).T
        source_rows = np.append(np.arange(len(functions)), calls.function[old_calls])
        rows, grown = Functions.intern(
            pa.concat_arrays([functions.names, _qualified(functions, calls.function[old_calls], callers)]),
            *(column.take(source_rows) for column in (functions.libs, *functions.places())),
        )
        function_of_call = np.append(rows[calls.function], rows[len(functions) :])
        return Calls(grown, function_of_call, np.append(calls.inline_depth, calls.inline_depth[old_calls]))


def _qualified(functions: Functions, callees: Ints, callers: Ints) -> pa.Array:
    names = []
    for callee, caller in zip(*(functions.names.take(rows).to_pylist() for rows in (callees, callers)), strict=True):
        name = hotspot_name(caller)
        script = split_script_frame(name)
        own = (script.name if script else name).replace("/", ".")
        names.append(f"{callee} from {own}" if own else callee)
    return pa.array(names, pa.large_string())
