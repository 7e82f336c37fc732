"""These modules work out a diff's two sides and what changed between them. `queries/diff.py` is the way in."""
