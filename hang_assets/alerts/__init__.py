"""This package decides what to alert of, puts it into words, sends it, and remembers what was sent."""
