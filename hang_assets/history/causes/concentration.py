"""Find where a change concentrates: on a platform, under another label, or with an annotation."""

from collections import Counter
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hang_assets.history.causes.surroundings import COVERING, Surroundings
from hang_assets.history.rates.series import CLEAR_SIGMAS, Series, contrast, divide, split_deviance
from hang_assets.history.summing.label_sets import exposure_shares, has_label
from hang_assets.stacks.annotations import annotation_pairs
from hang_assets.stacks.columns import NONE, Floats, encode, numbers
from hang_assets.stacks.labels import PLATFORM, RELEASE, WORK, labels_from_text

NEXT_TO_NOTHING = 0.05
MOST_LABEL_SETS, MOST_LABELS = 200, 32
"""Only the heaviest label sets of a change, and the heaviest labels in them, are tried. The rest are pooled."""
_LEAST_REST = 0.25


def concentrated_row(before: Series, after: Series, rises: bool) -> int | None:
    """Return the row that holds a change, while the other rows clearly did not change as it did."""
    gains = (after.rate - before.rate) * after.exposed * (before.exposed > 0) * (1 if rises else -1)
    top = int(gains.argmax())
    others = np.arange(len(gains)) != top
    if gains[top] <= 0 or gains[top] < COVERING * gains.sum():
        return None
    if min(before.rate[top], after.rate[top]) <= NEXT_TO_NOTHING * max(before.rate[top], after.rate[top]):
        # What comes from nothing or goes to it has no ratio: its share on the heavy side says where it is.
        heavy = after if rises else before
        sides = [(heavy.total[rows].sum(), heavy.exposed[rows].sum()) for rows in (others, ~others)]
        is_skewed = sides[0][0] * sides[1][1] < NEXT_TO_NOTHING * 4 * sides[1][0] * sides[0][1]
    else:
        # The amounts before stand in for exposure, so that this compares the two groups' ratios.
        expected = before.rate * after.exposed
        sides = [((after.total * (before.exposed > 0))[rows].sum(), expected[rows].sum()) for rows in (others, ~others)]
        others_ratio, ratio = (amount / (expected or 1) for amount, expected in sides)
        is_skewed = abs(others_ratio - 1) < abs(ratio - 1) / 2
        if not sides[0][1]:
            # The other rows never had it, so it lies in this one, if they could have had it.
            sides = [(after.total[rows].sum(), after.exposed[rows].sum()) for rows in (others, ~others)]
            is_skewed = not sides[0][0]
    rest, alone = (Series(np.array([[amount]]), np.array([[exposed]]), after.clumping) for amount, exposed in sides)
    return top if is_skewed and contrast(rest, alone)[0] >= CLEAR_SIGMAS**2 * after.clumping[0] else None


def by_label_set(
    label_sets: pa.Table, hangs: pa.Table | None, statistic: str, is_sampled: bool
) -> tuple[Floats, Floats]:
    """Return a subject's amount under each of a day's label sets, and each set's share of the day's exposure."""

    def summed(name: str) -> Floats:
        if hangs is None:
            return np.zeros(len(label_sets))
        rows, texts = encode(hangs["labels"])
        places = numbers(pc.index_in(texts.cast(pa.string()), label_sets["labels"]))[rows]
        return np.asarray(np.bincount(places + 1, numbers(hangs[name]), len(label_sets) + 1)[1:])

    shares, totals = exposure_shares(label_sets), numbers(label_sets["weight"])
    # Profiles differ in length and in their machine's speed, which the rest of their weight shows.
    if is_sampled and label_sets["work"].null_count:
        rest = np.maximum(totals - summed("weight"), 0)
        if rest.sum() >= _LEAST_REST * totals.sum() > 0 and rest.all():
            shares = rest / rest.sum()
    return summed(statistic), shares


class HangsAtOnset:
    """These are the hangs of a step's subject, on the days that are read around its onset."""

    def __init__(self, around: Surroundings) -> None:
        self._around = around

    @cached_property
    def _sides(self) -> list[list[tuple[int, pa.Table]]]:
        around = self._around
        sides = (
            [(day, around.evidence.hangs(around.window.dates[day], around.step.subject)) for day in days]
            for days in around.days_read
        )
        return [[(day, hangs) for day, hangs in side if hangs is not None] for side in sides]

    def clients(self) -> int | None:
        """Return the distinct clients a day, on the heavier side."""
        counts = [pc.count_distinct(hangs["client"]).as_py() for _, hangs in self._sides[self._around.heavy_side]]
        return round(sum(counts) / max(len(counts), 1)) or None

    def clumping_by_client(self) -> float:
        """Return the hangs that are as noisy as one. Inclusive sums cannot tell that a few clients sent them all."""
        clients, counts = [np.empty(0, np.int64)], [np.empty(0)]
        for _, hangs in self._sides[self._around.heavy_side]:
            own = hangs.filter(pc.is_valid(hangs["client"]))
            clients.append(numbers(own["client"]).view(np.int64))
            counts.append(numbers(own["count"]))
        sums = np.bincount(np.unique(np.concatenate(clients), return_inverse=True)[1], np.concatenate(counts))
        return float(divide((sums**2).sum(), sums.sum() * len(counts[1:])))

    def annotation(self) -> str | None:
        """Return one that holds most of a change in count, and whose share moved by more than chance."""
        around = self._around
        if around.step.statistic != "count":
            return None
        (was, all_before), (now, all_after) = map(_annotation_counts, self._sides)
        scale = float(divide(*(around.window.totals[days].sum() for days in around.days_read)))
        clumping = around.evidence.cells(around.window, around.step.subject).clumping("count")[0]
        change = all_after * scale - all_before
        scores = {
            pair: float(split_deviance(was[pair], all_before, now[pair], all_after) / clumping)
            for pair in sorted(was | now)
            if (now[pair] * scale - was[pair]) * change >= COVERING * change**2
        }
        best = max(scores, key=scores.__getitem__, default=None)
        return best if best and scores[best] >= CLEAR_SIGMAS**2 else None

    def labels(self) -> dict[str, str]:
        """Return the labels under which the change concentrates. A platform is judged on all days, so not here."""
        around, found = self._around, dict[str, str]()
        if not around.window.days[0].basis.traits.has_recordings or not (candidates := self._heaviest_labels()):
            return found
        amounts, exposures = np.zeros((2, len(candidates), 2, 2))
        for side, days in enumerate(self._sides):
            for day, hangs in days:
                thread_day = around.evidence.day(around.window.dates[day])
                assert thread_day
                label_sets = thread_day.label_sets()
                own, shares = by_label_set(label_sets, hangs, around.statistic, around.window.days[day].is_sampled)
                for at, label in enumerate(candidates):
                    rows = np.where(has_label(label_sets["labels"], *label), 0, 1)
                    amounts[at, :, side] += np.bincount(rows, own, 2)
                    exposures[at, :, side] += np.bincount(rows, shares, 2) * around.window.totals[day]
        for (key, value), amount, exposure in zip(candidates, amounts, exposures, strict=True):
            before, after = Series(amount, exposure, around.own.clumping).sides(1)
            if exposure.all() and concentrated_row(before, after, around.step.rises) == 0:
                found.setdefault(key, value)
        return found

    def _heaviest_labels(self) -> list[tuple[str, str]]:
        weights: Counter[tuple[str, str]] = Counter()
        for _, hangs in self._sides[self._around.heavy_side]:
            rows, texts = encode(hangs["labels"])
            sums = np.bincount(rows + 1, numbers(hangs["weight"]), len(texts) + 1)[1:]
            for row in np.argsort(-sums, kind="stable")[:MOST_LABEL_SETS]:
                labels = labels_from_text(texts[row].as_py()).items()
                weights.update({label: int(sums[row]) for label in labels if label[0] not in (PLATFORM, RELEASE, WORK)})
        return [label for label, weight in weights.most_common(MOST_LABELS) if weight]


def _annotation_counts(days: list[tuple[int, pa.Table]]) -> tuple[Counter[str], int]:
    pairs, total = Counter[str](), 0
    for _, hangs in days:
        rows, texts = encode(hangs["annotations"])
        counts = np.rint(np.bincount(rows - NONE, numbers(hangs["count"]), len(texts) + 1)).astype(np.int64)
        total += int(counts.sum())
        for row in np.flatnonzero(counts[1:]):
            pairs.update(
                {f"{name}={value}": int(counts[row + 1]) for name, value in annotation_pairs(texts[row].as_py())}
            )
    return pairs, total
