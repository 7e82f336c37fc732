"""Group signatures by their first meaningful frame."""

from dataclasses import dataclass

import numpy as np

from hang_assets.stacks.columns import NONE, Floats, Ints, Mask, Numbers, index_ranges, run_starts, sum_by
from hang_assets.stacks.functions import Functions
from hang_assets.stacks.ragged import Ragged
from hang_assets.stacks.rules import Pattern, Rules
from hang_assets.stacks.rules.schema import EVENT_LOOP_CLASS


@dataclass(frozen=True)
class LeafGroups:
    """Groups are ordered by falling weight, and so are each group's members. Ties keep the order of the tables."""

    leaf: Ints
    branch: Ints
    weight: Numbers
    count: Floats
    event_loop_depth: Floats
    members: Ragged
    """The values are signatures, and the columns below are parallel to them."""
    first_unique: Ints
    """This is the member's first meaningful function past the trunk, or NONE."""
    trunk_length: Ints
    variant: Ints


def meaningful_marks(signatures: Ragged, noise: Mask) -> Mask:
    """Mark the positions that are not noise, and the leaf of a signature that is all noise."""
    marks = ~noise.take(signatures.values)
    all_noise = (signatures.row_sums(marks) == 0) & (signatures.lengths > 0)
    marks[signatures.ends[all_noise] - 1] = True
    return marks


def leaf_functions(signatures: Ragged, is_noise: Mask) -> Ints:
    """Return the last function that `meaningful_marks` marks in each signature, or NONE for an empty one."""
    leaves = np.full(len(signatures), NONE, np.int32)
    rows = np.flatnonzero(signatures.lengths)
    positions = signatures.ends[rows] - 1
    leaves[rows] = functions = signatures.values[positions]
    # Most signatures have little noise, so this looks at few of their frames.
    while (going := is_noise[functions] & (positions > signatures.starts[rows])).any():
        rows, positions = rows[going], positions[going] - 1
        functions = signatures.values[positions]
        found = ~is_noise[functions]
        leaves[rows[found]] = functions[found]
    return leaves


def event_loop_marks(functions: Functions, rules: Rules) -> Mask:
    return rules.noise.get(EVENT_LOOP_CLASS, Pattern()).matches(functions)


def group_by_leaf(
    signatures: Ragged, weights: Numbers, counts: Floats, is_noise: Mask, is_event_loop: Mask, min_size: int = 2
) -> LeafGroups:
    """Signatures are root first, and empty ones take no part. The two masks mark functions."""
    meaningful = signatures.filter(meaningful_marks(signatures, is_noise))
    variant_of_signature, variants = meaningful.distinct()
    members = np.flatnonzero(meaningful.lengths)
    leaves = meaningful.values[meaningful.ends[members] - 1]

    sizes = np.bincount(leaves, minlength=len(is_noise))
    totals = sum_by(leaves, weights[members], len(is_noise))
    grouped = sizes[leaves] >= min_size
    members, leaves = members[grouped], leaves[grouped]
    order = np.lexsort((-weights[members], leaves, -totals[leaves]))
    leaf = leaves[order][run_starts(leaves[order])]
    groups = Ragged.of(sizes[leaf], members[order])

    member_variants = variant_of_signature[groups.values]
    trunks = _trunk_lengths(Ragged(groups.offsets, member_variants), variants)
    past_trunk = variants.ends[member_variants] - 1 - groups.spread(trunks)
    loops = signatures.row_sums(is_event_loop.take(signatures.values))
    return LeafGroups(
        leaf=leaf,
        branch=variants.values[past_trunk[groups.starts] + 1],
        weight=totals[leaf],
        count=sum_by(leaves, counts[members], len(is_noise))[leaf],
        event_loop_depth=groups.row_sums(loops[groups.values]) / groups.lengths,
        members=groups,
        first_unique=np.where(past_trunk >= variants.starts[member_variants], variants.values[past_trunk], NONE),
        trunk_length=groups.spread(trunks),
        variant=_ordinals(groups, member_variants),
    )


def _trunk_lengths(groups: Ragged, variants: Ragged) -> Ints:
    """Count how many meaningful frames, from the leaf on, all of each group's variants share."""
    trunks = np.full(len(groups), np.iinfo(np.int64).max)
    distinct, positions = np.unique(groups.values, return_index=True)
    group_of = np.searchsorted(groups.ends, positions, side="right")
    np.minimum.at(trunks, group_of, variants.lengths[distinct])
    # Compare the last frames of each variant with those of its group's first.
    lengths = trunks[group_of]
    own = index_ranges(variants.ends[distinct] - lengths, lengths)
    first = index_ranges(variants.ends[groups.values[groups.starts[group_of]]] - lengths, lengths)
    compared = Ragged.of(lengths, variants.values[own])
    differs = compared.last_where(compared.values != variants.values[first])
    np.minimum.at(trunks, group_of, np.where(differs == NONE, lengths, compared.ends - 1 - differs))
    return trunks


def _ordinals(groups: Ragged, member_variants: Ints) -> Ints:
    """Number each group's variants from 0, as its members first show them."""
    _, first_seen, variant_rows = np.unique(member_variants, return_index=True, return_inverse=True)
    is_first = np.zeros(len(member_variants), np.bool_)
    is_first[first_seen] = True
    seen = np.cumsum(is_first)
    ordinals: Ints = seen[first_seen][variant_rows] - groups.spread(seen[groups.starts])
    return ordinals
