"""A body is read with ingestion's own readers, so that what is acknowledged can be counted."""

import datetime as dt
import gzip
import hashlib
import io
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from hang_assets.clock import today
from hang_assets.collector.datasets import Datasets
from hang_assets.collector.limits import MAX_BYTES_PER_SECOND, Expander, LabelLimit, RateLimit, bad_request
from hang_assets.collector.pyroscope import AgentProfile, measures_by_dataset
from hang_assets.collector.writing import Lines
from hang_assets.errors import UnreadableInputError
from hang_assets.settings import DatasetSettings, UploadKind
from hang_assets.sources.kinds import SourceKind
from hang_assets.sources.origins import Origin
from hang_assets.sources.pings.cutting import PADDING, Span, cut_into_pieces, read_span
from hang_assets.sources.pings.quarantine import BadPingError
from hang_assets.sources.pings.shapes import PingReader
from hang_assets.sources.profilers import read_profile
from hang_assets.sources.profiles import date_fault
from hang_assets.sources.uploads import Upload, upload_line
from hang_assets.stacks.labels import Labels, labels_from_text, labels_text
from hang_assets.stacks.profile import Profile

_LOOKS_LIKE_PING = re.compile(rb'"hang-report/|"client_info"\s*:|"payload"\s*:\s*\{')


class Readable(NamedTuple):
    dataset: str
    kind: UploadKind
    measure: str | None
    upload: Upload
    labels: Labels
    """These are the upload's, with the recording's own."""
    ping_kind: SourceKind | None = None


class Intake:
    """Its methods block, and may be called from several threads. A request is accepted whole or not at all."""

    def __init__(self, datasets: Datasets) -> None:
        self._datasets = datasets
        self._labels = LabelLimit()
        self._bytes = RateLimit(MAX_BYTES_PER_SECOND, "bytes")
        self._lock = threading.Lock()

    def upload(self, dataset: str, body: bytes, labels: dict[str, str], date: dt.date | None) -> Lines:
        settings = self._datasets.settings(dataset)
        content = Expander().expand(body)
        if not content.strip():
            raise bad_request("the body is empty")

        def as_profile() -> list[Readable]:
            profile = _read_profile(content, settings)
            date_or_own = _profile_date(date or profile.date)
            upload = Upload(_packed(content), labels, date_or_own, _key(content, labels, str(date)))
            return [Readable(dataset, "profiles", profile.measure, upload, {**profile.labels, **labels})]

        if content.lstrip()[:1] in b"{[" and (settings.uploads == "pings" or _LOOKS_LIKE_PING.search(content)):
            return self._accept(_pings_or(as_profile, dataset, content, labels))
        return self._accept(as_profile())

    def from_agent(self, profiles: Iterable[AgentProfile], expander: Expander) -> Lines:
        return self._accept([found for sent in profiles for found in self._agents_profile(sent, expander)])

    def _agents_profile(self, sent: AgentProfile, expander: Expander) -> Iterator[Readable]:
        content, labels = expander.expand(sent.content), sent.public_labels
        profile = _read_profile(content, DatasetSettings())
        date = _profile_date(profile.date or sent.date)
        upload = Upload(_packed(content), labels, date, _key(content, sent.labels, sent.identity), sent.is_period)
        for dataset, default in measures_by_dataset(sent, profile).items():
            settings = self._datasets.settings(dataset)
            measure = settings.measure or default
            if measure != profile.measure:
                read_profile(io.BytesIO(content), measure, hang_threshold_ms=settings.hang_threshold_ms)
            yield Readable(dataset, "profiles", measure, upload, {**profile.labels, **labels})

    def _accept(self, found: list[Readable]) -> Lines:
        lines: dict[str, list[bytes]] = {}
        for readable in found:
            lines.setdefault(readable.dataset, []).append(upload_line(readable.upload))
        joined = {dataset: b"".join(each) for dataset, each in lines.items()}
        with self._lock:
            self._bytes.take(sum(map(len, joined.values())))
            for readable in found:
                self._labels.admit(readable.dataset, readable.labels)
        for dataset, kind, measure, ping_kind in dict.fromkeys((*one[:3], one.ping_kind) for one in found):
            self._datasets.admit(dataset, kind, measure)
            if ping_kind:
                self._datasets.admit_pings(dataset, ping_kind)
        return joined


def _pings_or(otherwise: Callable[[], list[Readable]], dataset: str, content: bytes, labels: Labels) -> list[Readable]:
    """Read one ping, or a file of them. JSON that is no ping may be a profile."""
    reader = PingReader(b"", today())
    found: list[Readable] = []
    records = list(_records(content))
    for number, record in enumerate(records, 1):
        try:
            ping = reader.read(record, Origin(0))
        except BadPingError as error:
            fault = bad_request(f"ping {number}: {error}" if len(records) > 1 else f"it is no readable ping: {error}")
            if error.reason != "not_a_ping" or found:
                raise fault from None
            try:
                return otherwise()
            except UnreadableInputError:
                raise fault from None
        if found and ping.kind != found[0].ping_kind:
            raise bad_request(f"ping {number}: Firefox's pings and hang reports cannot share a dataset")
        all_labels = {**labels_from_text(ping.row.labels), **labels}
        found.append(Readable(dataset, "pings", None, Upload(record, dict(labels)), all_labels, ping.kind))
    return found or otherwise()


def _records(content: bytes) -> Iterator[bytes]:
    for piece in cut_into_pieces(io.BytesIO(content), len(content)):
        for records in read_span(io.BytesIO(content), piece) if isinstance(piece, Span) else [piece]:
            yield from filter(None, (text.strip(PADDING) for text in records.texts))


def _read_profile(content: bytes, settings: DatasetSettings) -> Profile:
    return read_profile(io.BytesIO(content), settings.measure, hang_threshold_ms=settings.hang_threshold_ms)


def _profile_date(date: dt.date | None) -> dt.date:
    if date and (fault := date_fault(date, today())):
        raise bad_request(fault)
    return date or today()


def _packed(content: bytes) -> bytes:
    return gzip.compress(content, compresslevel=1)


def _key(content: bytes, labels: Labels, identity: str) -> int:
    """The day of arrival is no part of it, so that a retry after midnight is still a copy."""
    digest = hashlib.sha256(f"{labels_text(labels)} {identity!r}".encode())
    digest.update(content)
    return int.from_bytes(digest.digest()[:8])
