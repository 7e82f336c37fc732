"""Hotspots over time: summaries, findings, verdicts and diffs. Functions over tables, with no I/O."""
