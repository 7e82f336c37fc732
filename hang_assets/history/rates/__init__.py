"""Daily sums as rates with their noise. Findings and verdicts both stand on these, so they agree."""
