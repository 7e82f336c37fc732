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
from hang_assets.stacks.naming import hotspot_name
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Rules
from hang_assets.stacks.thread_profile import Calls

_ANONYMOUS = r"^(?:JS:[~^+*]?|\(anonymous\)|<(?:anonymous|lambda|genexpr|listcomp|dictcomp|setcomp)>|\{closure\}) "


def name_by_callers(calls: Calls, stacks: Ragged, rules: Rules) -> tuple[Calls, Ragged]:
    """Return the same stacks, in a table that has a function for each anonymous one and caller."""
    functions = calls.functions
    files, lines = functions.places()
    is_anonymous = numbers(pc.match_substring_regex(functions.names, _ANONYMOUS)) & numbers(files.is_valid())
    if not rules.names.relative_paths or not is_anonymous.any():
        return calls, stacks
    is_anonymous &= ~numbers(pc.match_substring(functions.names, " from "))
    is_meaningful = rules.noise_classes(functions) == NONE
    function_at = calls.function.take(stacks.values)
    positions = np.flatnonzero((is_anonymous & is_meaningful).take(function_at))

    # Built-ins have no file, and are looked past, as other anonymous functions are.
    named = np.append(NONE, np.flatnonzero((numbers(files.is_valid()) & ~is_anonymous).take(function_at)))
    caller_at = named[np.searchsorted(named, positions) - 1]
    callees, callers = function_at[positions], function_at[caller_at]
    # Which function of the runtime or of a dependency runs a callback says nothing of it, and changes on upgrades.
    file_rows = encode(files)[0]
    telling = is_meaningful[callers] & (
        ~rules.dependencies.matches(functions)[callers] | (file_rows[callers] == file_rows[callees])
    )
    telling &= ~numbers(pc.starts_with(functions.names, "(minified "))[callers]
    telling &= caller_at >= stacks.starts[np.searchsorted(stacks.ends, positions, side="right")]
    positions, callers = positions[telling], callers[telling]

    pair_of_position, examples = encode_rows(stacks.values[positions], callers)
    old_calls = stacks.values[positions[examples]]
    source_rows = np.append(np.arange(len(functions)), calls.function[old_calls])
    names = _qualified(functions, calls.function[old_calls], callers[examples])
    rows, grown = Functions.intern(
        pa.concat_arrays([functions.names, names]),
        *(column.take(source_rows) for column in (functions.libs, files, lines)),
    )
    values = stacks.values.copy()
    values[positions] = len(calls.function) + pair_of_position
    function_of_call = np.append(rows[calls.function], rows[len(functions) :])
    depths = np.append(calls.inline_depth, calls.inline_depth[old_calls])
    return Calls(grown, function_of_call, depths), Ragged(stacks.offsets, values)


def _qualified(functions: Functions, callees: Ints, callers: Ints) -> pa.Array:
    names = []
    for callee, caller in zip(*(functions.names.take(rows).to_pylist() for rows in (callees, callers)), strict=True):
        name = hotspot_name(caller)
        script = split_script_frame(name)
        own = (script.name if script else name).replace("/", ".")
        names.append(f"{callee} from {own}" if own else callee)
    return pa.array(names, pa.large_string())
