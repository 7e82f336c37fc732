"""Whatever a sender can make grow has a limit, past which its request is refused."""

import datetime as dt
import io
import time
from collections import defaultdict
from http import HTTPStatus

from hang_assets.clock import today
from hang_assets.sources.pings.fields import number
from hang_assets.sources.pings.limits import MAX_LABELS
from hang_assets.stacks.labels import WORK, Labels
from hang_assets.streams import is_plain, open_content

MIB = 2**20
MAX_BODY_BYTES = 32 * MIB
MAX_EXPANDED_BYTES = 64 * MIB
MAX_COMPRESSION_LAYERS = 3
MAX_BYTES_IN_FLIGHT = 128 * MIB
MAX_BODY_SECONDS = 120
MAX_CONNECTIONS = 1000
MAX_REQUESTS_PER_SECOND = 2000
MAX_BYTES_PER_SECOND = 32 * MIB
MAX_PROFILES_PER_REQUEST = 1000
MAX_DATASETS = 100
MAX_LABEL_VALUES = 10_000
"""A dataset takes this many distinct labels in a day."""
MIN_FREE_BYTES = 64 * MIB


class RefusedError(Exception):
    """The sender is told the reason. A status of 429 or 503 says that the same request may succeed later."""

    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def too_large(reason: str) -> RefusedError:
    return RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, reason)


def bad_request(reason: str) -> RefusedError:
    return RefusedError(HTTPStatus.BAD_REQUEST, reason)


class RateLimit:
    """This is a token bucket, which holds the allowance of a few seconds."""

    _BURST_SECONDS = 4

    def __init__(self, per_second: int, what: str) -> None:
        self._per_second, self._what = per_second, what
        self._full_at = time.monotonic()

    def take(self, amount: int) -> None:
        now = time.monotonic()
        full_at = max(self._full_at, now) + amount / self._per_second
        if full_at - now > self._BURST_SECONDS:
            reason = f"the collector takes at most {self._per_second:,} {self._what} a second"
            raise RefusedError(HTTPStatus.TOO_MANY_REQUESTS, reason)
        self._full_at = full_at


class Expander:
    """Decompress the parts of one request, which share one allowance however their archives are nested."""

    def __init__(self) -> None:
        self._allowance = MAX_EXPANDED_BYTES

    def expand(self, content: bytes) -> bytes:
        for _ in range(MAX_COMPRESSION_LAYERS + 1):
            if is_plain(content[:4]):
                return content
            content = open_content(io.BytesIO(content)).read(self._allowance + 1)
            self._allowance -= len(content)
            if self._allowance < 0:
                raise too_large(f"it expands to more than {MAX_EXPANDED_BYTES // MIB} MiB")
        raise too_large(f"it is compressed more than {MAX_COMPRESSION_LAYERS} times over")


class LabelLimit:
    """Remember the labels that each dataset has been sent today."""

    def __init__(self) -> None:
        self._date = dt.date.min
        self._seen: dict[str, set[int]] = defaultdict(set)

    def admit(self, dataset: str, labels: Labels) -> None:
        if len(labels) > MAX_LABELS:
            raise bad_request(f"a recording may have at most {MAX_LABELS} labels")
        if WORK in labels and not number(labels[WORK]):
            raise bad_request(f"the label {WORK} is a number above zero")
        if self._date != today():
            self._date, self._seen = today(), defaultdict(set)
        seen = self._seen[dataset]
        new = {hash(pair): pair[0] for pair in labels.items() if pair[0] != WORK and hash(pair) not in seen}
        if len(seen) + len(new) > MAX_LABEL_VALUES:
            raise bad_request(
                f"{dataset} has had {MAX_LABEL_VALUES:,} label values today, and this has a new one for "
                f"{', '.join(new.values())}. A label should not hold an id that is different each time"
            )
        seen.update(new)
