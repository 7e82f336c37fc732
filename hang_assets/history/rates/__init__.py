"""This package turns daily sums into rates with their noise. Findings, verdicts and comparisons all stand on it."""
