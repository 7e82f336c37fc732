"""Rank the commits of a range by how well each explains one change. `ranking` is the way in."""
