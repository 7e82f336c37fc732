"""From daily sums to findings.

`replay` walks the days in order. On each, `detection` picks the series that stepped, `causes` finds the function behind
each by an `inquiry`, and `recovery` closes what is over. `describing` then puts figures and words to the result;
`notices` and `returns` add what concerns the data and fixed bugs.
"""
