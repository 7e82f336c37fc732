"""Number a day's distinct sets of labels. Rare values are pooled, so a label with thousands of them costs little."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from hang_assets.stacks.labels import WORK, Labels

MOST_VALUES = 24
MOST_SETS = 100
POOLED = "(other)"

_Key = tuple[tuple[str, str], ...]


class LabelSets:
    """This numbers the sets that are left after pooling. A value is either kept in all of them, or in none."""

    def __init__(self, labels: Sequence[Labels], recordings: Sequence[int]) -> None:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for own, count in zip(labels, recordings, strict=True):
            for key, value in own.items():
                counts[key][value] += count
        # The amount of work is a number to divide by, and nothing to filter by.
        counts.pop(WORK, None)
        self._kept = {key: _commonest(own) for key, own in sorted(counts.items())}
        keys = {self._pooled(own) for own in labels}
        while len(keys) > MOST_SETS:
            widest = max(self._kept, key=lambda key: len(self._kept[key]))
            if self._kept[widest]:
                self._kept[widest] = self._kept[widest][: len(self._kept[widest]) * 3 // 4]
            else:
                # Only which keys a recording has still tells the sets apart.
                del self._kept[widest]
            keys = {self._pooled(dict(key)) for key in keys}
        self._numbers = {key: number for number, key in enumerate(sorted(keys))}

    def __len__(self) -> int:
        return len(self._numbers)

    def labels(self) -> list[dict[str, str]]:
        return [dict(key) for key in self._numbers]

    def number_of(self, labels: Labels) -> int:
        return self._numbers[self._pooled(labels)]

    def _pooled(self, labels: Labels) -> _Key:
        return tuple(
            (key, labels[key] if labels[key] in kept else POOLED) for key, kept in self._kept.items() if key in labels
        )


def _commonest(counts: Mapping[str, int]) -> list[str]:
    return sorted(counts, key=lambda value: (-counts[value], value))[:MOST_VALUES]
