"""Read many short records of one form in step, which is several times faster than a regular expression."""

import numpy as np
from numpy.typing import NDArray

from hang_assets.stacks.columns import Ints, Mask

_MAX_DIGITS = 16
_MAX_BLANKS = 64
_DIGIT_VALUES = np.full(256, 255, np.uint8)
_DIGIT_VALUES[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


class Cursors:
    """Each cursor moves along one record in a text. A record that is not as expected is no longer `sound`."""

    def __init__(self, text: NDArray[np.uint8], starts: Ints) -> None:
        self._text = text
        self.positions = starts.astype(np.int64)
        self.sound = np.ones(len(starts), np.bool_)

    def expect(self, literal: bytes) -> None:
        self.sound &= self._are_at(literal)
        self.positions += len(literal)

    def allow(self, literal: bytes) -> None:
        """Pass over the literal where it stands."""
        if (found := self._are_at(literal[:1])).any():
            self.positions += len(literal) * (found & self._are_at(literal))

    def expect_one_of(self, characters: bytes, or_the_end: bool = False) -> None:
        found = self._are_among(characters)
        self.sound &= found | (self.positions == len(self._text)) if or_the_end else found
        self.positions += 1

    def skip_blanks(self) -> None:
        for _ in range(_MAX_BLANKS):
            if not (is_blank := self._are_among(b" \t\r\n") & self.sound).any():
                break
            self.positions += is_blank

    def number(self, base: int) -> Ints:
        """Read up to 16 digits. Values are capped far past any address, so that the sum of two cannot overflow."""
        values, starts = np.zeros(len(self.positions), np.uint64), self.positions.copy()
        for _ in range(_MAX_DIGITS):
            digits = _DIGIT_VALUES.take(self._bytes())
            if not (is_digit := (digits < base) & self.sound).any():
                break
            values *= is_digit * np.uint8(base - 1) + np.uint8(1)
            values += digits * is_digit
            self.positions += is_digit
        self.sound &= self.positions > starts
        return np.minimum(values, 2**61).astype(np.int64)

    def _bytes(self, ahead: int = 0) -> NDArray[np.uint8]:
        """Return the byte so far ahead of each cursor, or zero past the end of the text."""
        text = self._text[ahead:]
        try:
            return text.take(self.positions)
        except IndexError:
            found, within = np.zeros(len(self.positions), np.uint8), self.positions < len(text)
            found[within] = text.take(self.positions[within])
            return found

    def _are_among(self, characters: bytes) -> Mask:
        found = self._bytes()
        marks: Mask = np.logical_or.reduce([found == character for character in characters])
        return marks

    def _are_at(self, literal: bytes) -> Mask:
        marks = np.ones(len(self.positions), np.bool_)
        for ahead, letter in enumerate(literal):
            marks &= self._bytes(ahead) == letter
        return marks
