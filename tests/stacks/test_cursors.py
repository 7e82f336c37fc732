"""Cursors read what a regular expression would."""

import re

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from hang_assets.stacks.cursors import Cursors

RECORD = re.compile(rb"F (?:m )?[ \t\r\n]*([0-9a-fA-F]{1,16}) (\d{1,16})(?:[ \n]|\Z)")
words = st.sampled_from([b"F ", b"m ", b" ", b"\n", b"7", b"1a ", b"F 0 9", b"f" * 16, b"x", b"\xff"])


@given(st.lists(words, max_size=12).map(b"".join))
@example(b"F m  ffffffffffffffff 10\nF 1a 7a F 0 9")
def test_from_every_position(text):
    cursors = Cursors(np.frombuffer(text, np.uint8), np.arange(len(text)))
    cursors.expect(b"F ")
    cursors.allow(b"m ")
    cursors.skip_blanks()
    addresses = cursors.number(16)
    cursors.expect(b" ")
    sizes = cursors.number(10)
    cursors.expect_one_of(b" \n", or_the_end=True)
    matches = {start: match for start in range(len(text)) if (match := RECORD.match(text, start))}
    assert {start: (addresses[start], sizes[start]) for start in np.flatnonzero(cursors.sound)} == {
        start: (min(int(match[1], 16), 2**61), int(match[2])) for start, match in matches.items()
    }
