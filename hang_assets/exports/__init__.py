"""Write a Profile for other tools or for people: folded stacks, pprof, HPROF and a printed tree.

Everything here returns bytes, and the same profile always gives the same bytes. Choosing the stacks and saving the
result belong to `queries`.
"""

from hang_assets.exports.formats import FORMATS, HPROF_WRITERS, export_profile
from hang_assets.stacks.margin import three_sigma_margin

__all__ = ["FORMATS", "HPROF_WRITERS", "export_profile", "three_sigma_margin"]
