"""These are the parts from which `summary` sums a day, and the sums of its recordings by their labels."""
