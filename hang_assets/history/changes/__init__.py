"""This package goes from daily sums to findings.

`replay` walks the days in order. On each, `detection` picks the series that stepped, `causes` finds the function behind
each from its `surroundings`, and `recovery` closes what is over. `describing` then puts figures and words to the
result. `notices` and `returned_bugs` add what concerns the data and fixed bugs.
"""
