"""This package makes leaf groups, and checks that they survive the trip into a daily file. It does no I/O."""

from hang_assets.leaf_grouping.interface import compute_leaf_groups, group_signatures
from hang_assets.stacks.functions import canonical_key

__all__ = ["canonical_key", "compute_leaf_groups", "group_signatures"]
