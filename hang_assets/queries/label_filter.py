"""Read what `--where key=value` asks for, and spell it as the store does."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from hang_assets.errors import UsageError
from hang_assets.stacks.columns import Mask, encode
from hang_assets.stacks.identity import redact
from hang_assets.stacks.labels import PLATFORM, UNKNOWN_PLATFORM, Labels, labels_from_text
from hang_assets.warehouse.history import History

_LISTED = 30


@dataclass(frozen=True)
class LabelFilter:
    """A recording matches if, for every key, it has one of that key's values."""

    values: Mapping[str, frozenset[str]]

    def __bool__(self) -> bool:
        return bool(self.values)

    def __str__(self) -> str:
        return " and ".join(f"{key}={' or '.join(sorted(values))}" for key, values in self.values.items())

    def __and__(self, other: "LabelFilter") -> "LabelFilter":
        both = {key: self.values[key] & other.values[key] for key in self.values.keys() & other.values.keys()}
        return LabelFilter({**self.values, **other.values, **both})

    def without(self, key: str) -> "LabelFilter":
        return LabelFilter({other: values for other, values in self.values.items() if other != key})

    def only(self, key: str) -> "LabelFilter":
        return LabelFilter({key: self.values[key]} if key in self.values else {})

    def matches(self, labels: Labels) -> bool:
        return all(labels.get(key) in wanted for key, wanted in self.values.items())

    def rows(self, table: pa.Table) -> Mask:
        """Mark the matching rows of a table of pings, by its columns `labels` and `platform`."""
        matches = np.ones(len(table), np.bool_)
        for key, wanted in self.values.items():
            rows, texts = encode(table[PLATFORM if key == PLATFORM else "labels"])
            values = [text if key == PLATFORM else labels_from_text(text).get(key, "") for text in texts.to_pylist()]
            # The page shows a value without its secrets, and that is the spelling which people will type.
            matches &= np.array([*(value in wanted or redact(value) in wanted for value in values), False])[rows]
        return matches


def label_filter(history: History, conditions: Sequence[str]) -> LabelFilter:
    return parse_filter(conditions, _known_labels(history) if conditions else {})


def parse_filter(conditions: Sequence[str], known: Mapping[str, Collection[str]]) -> LabelFilter:
    """Read conditions such as `platform=linux`. One that no recording meets is an error, never an empty answer."""
    values = defaultdict(set)
    for condition in conditions:
        typed_key, equals, typed_value = (part.strip() for part in condition.partition("="))
        if not (typed_key and equals):
            raise UsageError(f"Write {condition!r} as key=value, such as platform=Linux.")
        key = spelled_as(typed_key, known, f"label {typed_key!r}")
        values[key].add(spelled_as(typed_value, known[key], f"{key} {typed_value!r}"))
    return LabelFilter({key: frozenset(own) for key, own in values.items()})


def spelled_as(typed: str, known: Collection[str], wanted: str) -> str:
    """Find the one spelling that differs from what was typed in letter case at most. The newest are listed last."""
    alike = [typed] if typed in known else [word for word in known if word.casefold() == typed.casefold()]
    if len(alike) == 1:
        return alike[0]
    if alike:
        raise UsageError(f"The {wanted} could be {' or '.join(alike)}. Type its letter case as it is.")
    listed = ", ".join(list(known)[-_LISTED:]) or "none"
    more = f", and {len(known) - _LISTED:,} older" if len(known) > _LISTED else ""
    raise UsageError(f"No recording has the {wanted}. There is: {listed}{more}.")


def _known_labels(history: History) -> dict[str, dict[str, None]]:
    """Gather each key's values, in the order in which they were first seen."""
    history.newest()  # It refuses a dataset with no built day.
    known: dict[str, dict[str, None]] = defaultdict(dict)
    for date, day in history.days.items():
        for platform in sorted(day.platform_counts.keys() - {UNKNOWN_PLATFORM}):
            known[PLATFORM][platform] = None
        for text in history.label_sets(date)["labels"].to_pylist():
            for key, value in labels_from_text(text).items():
                known[key][value] = None
    return dict(known)
