"""Give each finding an id that it keeps for good. Alerts and triage are keyed by it."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from itertools import count

from msgspec import Struct

from hang_assets.history.finding import Finding
from hang_assets.storage.files import fingerprint

_SAME_ONSET = dt.timedelta(days=4)


class GivenId(Struct):
    """It holds digests and no names, so that nothing of forgotten data stays in it."""

    id: str
    function: str
    hotspot: str
    onset: dt.date
    raised: dt.date

    @staticmethod
    def of(finding: Finding) -> "GivenId":
        digests = (fingerprint(finding.kind, finding.thread, name) for name in (finding.function, finding.hotspot))
        return GivenId(finding.id, next(digests), next(digests), finding.onset, finding.raised)

    def is_like(self, other: "GivenId") -> bool:
        """An onset shifts as days fill or older ones come, and the function that explains a hotspot may too."""
        overlaps = max(self.onset, other.onset) <= min(self.raised, other.raised)
        is_then = overlaps or abs(self.onset - other.onset) <= _SAME_ONSET
        return is_then and (self.function == other.function or self.hotspot == other.hotspot)


def give_ids(dataset: str, findings: Sequence[Finding], given: Sequence[GivenId]) -> list[GivenId]:
    """Give each finding the id that it had, or else one never used. Return all the ids that were ever given."""
    findings = sorted(findings, key=lambda finding: (finding.raised, finding.onset, finding.hotspot))
    marks = {at: GivenId.of(finding) for at, finding in enumerate(findings) if finding.kind != "data"}
    pairs = [
        (mark.function != old.function, abs(mark.onset - old.onset), at, old.id)
        for at, mark in marks.items()
        for old in given
        if mark.is_like(old)
    ]
    kept: dict[str, int] = {}
    for _, _, at, id in sorted(pairs):
        if id not in kept and not findings[at].id:
            findings[at].id, kept[id] = id, at

    by_id, notices = {old.id: old for old in given}, Counter[str]()
    for finding in findings:
        subject = [finding.thread, finding.function]
        if finding.kind == "data":
            key = fingerprint(
                dataset, finding.kind, [*subject, finding.pattern, finding.platform or "", str(finding.onset)]
            )
            finding.id = fingerprint(key, notices[key])[:8]
            notices[key] += 1
            continue
        key = fingerprint(dataset, finding.kind, subject)
        finding.id = finding.id or next(id for number in count() if (id := fingerprint(key, number)[:8]) not in by_id)
        by_id[finding.id] = GivenId.of(finding)
    return list(by_id.values())
