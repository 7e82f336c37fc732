"""This package follows functions over time, and gives findings, verdicts and comparisons. It does no I/O."""
