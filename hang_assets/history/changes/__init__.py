"""This package follows lasting changes from day to day.

`replay` walks the days in order. On each, `detection` picks the series that stepped, `folding` gives those that a known
change explains to it, `causes` is asked about the rest, and `recovery` closes what is over.
"""
