"""Work out ahead of time the diffs and verdicts that readers most often want, since a static host can answer nothing.

An answer is kept for as long as what it was made from stands. A run does a bounded amount of new work, the most wanted
first, and the next run goes on from there.
"""

import datetime as dt
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import structs

from hang_assets.blame.attributing import code_state
from hang_assets.dashboard.files.blocks import SITE_FORMAT
from hang_assets.dashboard.files.index import SidePair
from hang_assets.dashboard.questions import Answerer, PublishedAnswer, Question
from hang_assets.errors import HangAssetsError
from hang_assets.history.finding import Finding
from hang_assets.history.judging import DAYS_EACH_SIDE
from hang_assets.pipeline.rollups.site.presets import presets, usual_sides
from hang_assets.stacks.labels import RELEASE
from hang_assets.storage.files import fingerprint
from hang_assets.warehouse.history import History, read_findings
from hang_assets.warehouse.records import RESULTS_VERSION

MOST_RELEASES = 50
MOST_FINDINGS = 20
WORK_PER_RUN = 100
"""A unit of work is summing a megabyte of a day's tables again, as labels need. No day counts as less than one."""
_WORK_OF_READING = 0.02
"""Without labels a day's sums are only read, which costs this share of summing them."""
_BYTES_PER_UNIT = 1_000_000

_Wanted = tuple[Question, list[dt.date]]
"""A question comes with the dates that its answer reads."""


def published_answers(history: History, answer: Answerer, earlier: Sequence[PublishedAnswer]) -> list[PublishedAnswer]:
    if len(history.days) < 2 and len(history.releases) < 2:
        return []
    dataset, findings = history.dataset, read_findings(history.dataset)
    settings = structs.replace(dataset.workspace.settings, workers=None, out="", datasets={}), dataset.settings
    basis = fingerprint(RESULTS_VERSION, SITE_FORMAT, settings, code_state(dataset))
    known = {own.made_from: own for own in earlier}
    answers: dict[str, PublishedAnswer] = {}
    work_left: float = WORK_PER_RUN
    for question, dates in _wanted(history, findings):
        made_from = fingerprint(basis, question, _state_until(history, findings, dates[-1]))
        if made_from not in known:
            sums_again = _sums_again(history, question, dates)
            if (work := _work(history, dates, sums_again)) > work_left or not _are_whole(history, sums_again):
                continue
            work_left -= work
            known[made_from] = PublishedAnswer(question, made_from, _answer_or_none(answer, question))
        answers[made_from] = known[made_from]
    return list(answers.values())


def _wanted(history: History, findings: Sequence[Finding]) -> Iterator[_Wanted]:
    """List the questions, with the most wanted first."""
    for sides in (usual_sides(history), *presets(history).values()):
        yield from _diffs(history, sides)
    for finding in [finding for finding in findings if finding.kind != "data"][:MOST_FINDINGS]:
        yield from _verdicts(history, finding)
    for before, after in reversed(list(pairwise(history.releases))[-MOST_RELEASES:]):
        yield from _diffs(history, (f"{RELEASE}={before}", f"{RELEASE}={after}"))


def _diffs(history: History, sides: SidePair) -> Iterator[_Wanted]:
    before, after = (_dates_of(history, side) for side in sides)
    for thread in history.threads if before and after else ():
        given = {"a": sides[0], "b": sides[1]}
        yield Question("diff", history.dataset.name, thread, given), sorted([*before, *after])


def _dates_of(history: History, side: str) -> list[dt.date]:
    if side.startswith(f"{RELEASE}="):
        release = side.removeprefix(f"{RELEASE}=")
        return [date for date, day in history.days.items() if release in day.releases][-DAYS_EACH_SIDE:]
    first, _, last = side.partition("..")
    return [date for date in history.days if first <= str(date) <= (last or first)]


def _verdicts(history: History, finding: Finding) -> Iterator[_Wanted]:
    """Ask what became of its function since it last changed. Its link has its labels, so ask under those too."""
    date = finding.recovered or finding.onset
    since = finding.releases.first_bad if finding.releases and not finding.recovered else str(date)
    before, after = [own for own in history.days if own < date], [own for own in history.days if own >= date]
    given = {"function": finding.function, "since": since}
    for labels in ({}, finding.labels) if before and after else ():
        where = sorted(f"{key}={value}" for key, value in labels.items())
        question = Question("verdict", history.dataset.name, finding.thread, given, where)
        yield question, [*before[-DAYS_EACH_SIDE:], *after[-DAYS_EACH_SIDE:]]


def _state_until(history: History, findings: Sequence[Finding], last: dt.date) -> object:
    """Gather what an answer can depend on. A day's exposure is estimated from the days before it."""
    days = [
        (date, day.fingerprint, history.dataset.is_provisional(date), history.unknown_platforms.get(date))
        for date, day in history.days.items()
        if date <= last
    ]
    begun = [
        (own.id, own.onset, min(own.recovered or dt.date.max, last + dt.timedelta(1)), own.warning, own.moved_to)
        for own in findings
        if own.onset <= last and (own.warning or own.moved_to)
    ]
    return days, sorted(begun)


def _sums_again(history: History, question: Question, dates: list[dt.date]) -> list[dt.date]:
    """List the days of which the answer takes only some recordings."""
    if question.where or "=" in question.given.get("a", ""):
        return dates
    is_release = question.given.get("since") in history.releases
    return [date for date in dates if is_release and len(history.days[date].releases) > 1]


def _work(history: History, dates: list[dt.date], sums_again: list[dt.date]) -> float:
    sizes = {date: max(1, sum(history.days[date].files.values()) / _BYTES_PER_UNIT) for date in dates}
    return _WORK_OF_READING * sum(sizes[date] for date in dates) + sum(sizes[date] for date in sums_again)


def _are_whole(history: History, dates: list[dt.date]) -> bool:
    """A filter leaves out a day that is half rebuilt, and such an answer must not be kept."""
    return all(history.pings(date, ["key"]) is not None for date in dates)


def _answer_or_none(answer: Answerer, question: Question) -> object:
    try:
        return answer(question.command, question.query())
    except HangAssetsError:
        return None
