"""Write leaf groups as the `leafGroups` of a daily file."""

from itertools import pairwise

from hang_assets.leaf_grouping.groups import LeafGroups
from hang_assets.stacks.columns import NONE, Floats, Ints, Numbers
from hang_assets.stacks.daily.streaming import Json
from hang_assets.stacks.functions import Functions


def display_name(leaf: str, branch: str) -> str:
    return leaf if leaf == branch else f"{leaf} < {branch}"


def groups_content(
    groups: LeafGroups,
    functions: Functions,
    *,
    stacks: Ints,
    weights: Numbers,
    counts: Floats,
    first_unique: Ints,
    weight_per_unit: int = 1,
) -> list[Json]:
    """`stacks`, `weights` and `counts` have a row for each signature; `first_unique` has one for each member."""
    members = groups.members.values
    columns = {
        "stack": stacks[members].tolist(),
        "ms": (weights[members] / weight_per_unit).tolist(),
        "count": counts[members].tolist(),
        "firstUniqueFunc": [
            None if function == NONE else key
            for function, key in zip(groups.first_unique.tolist(), first_unique.tolist(), strict=True)
        ],
        "variant": groups.variant.tolist(),
    }
    rows = zip(
        functions.take(groups.leaf).frames(),
        functions.take(groups.branch).frames(),
        (groups.weight / weight_per_unit).tolist(),
        groups.count.tolist(),
        groups.event_loop_depth.tolist(),
        pairwise(groups.members.offsets.tolist()),
        strict=True,
    )
    return [
        {
            "displayName": display_name(leaf[0], branch[0]),
            "leafFrame": list(leaf),
            "branchFrame": list(branch),
            "memberCount": end - start,
            "totalMs": ms,
            "totalCount": count,
            "avgEventLoopDepth": depth,
            "members": {name: column[start:end] for name, column in columns.items()},
        }
        for leaf, branch, ms, count, depth, (start, end) in rows
    ]
