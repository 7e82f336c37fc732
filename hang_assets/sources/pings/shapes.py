"""Read a record in any shape: a BigQuery row, Glean as sent, a legacy `bhr` ping, or our own hang report.

Fields are typed loosely so that one bad value costs a hang, not its ping. Stacks stay undecoded.
"""

import datetime as dt
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw, Struct, field
from xxhash import xxh3_64_intdigest

from hang_assets.clock import parse_date
from hang_assets.errors import UsageError
from hang_assets.sources.origins import Origin, platform_and_labels
from hang_assets.sources.pings.fields import (
    EMPTY_LIST,
    FIRST_BUILD_DATE,
    ClientHasher,
    Hangs,
    Ping,
    decode_any,
    identifier,
    instant,
    number,
    text,
)
from hang_assets.sources.pings.limits import MAX_PING_BYTES
from hang_assets.sources.pings.quarantine import BadPingError
from hang_assets.sources.pings.reports import REPORT_FORMAT, read_report
from hang_assets.sources.tables import PingRow
from hang_assets.stacks.labels import CHANNEL, PLATFORM, RELEASE

REASONS_OF_REAL_PINGS = frozenset({"bad_build_id", "no_hangs", "bad_time"})
STRAGGLERS_AFTER = dt.timedelta(days=5)
"""Mozilla's job keeps only the pings that were sent this soon after their build."""


class _ClientInfo(Struct, gc=False):
    os: Any = None
    os_version: Any = None
    architecture: Any = None
    app_build: Any = None
    client_id: Any = None
    app_display_version: Any = None
    app_channel: Any = None


class _Objects(Struct, gc=False):
    hangs_modules: Raw = EMPTY_LIST
    hangs_reports: Hangs | str | None = None
    sent_modules: Raw = field(default=EMPTY_LIST, name="hangs.modules")
    sent_reports: Hangs | str | None = field(default=None, name="hangs.reports")


class _Metrics(Struct, gc=False):
    object: _Objects | None = None


class _Application(Struct, rename="camel", gc=False):
    build_id: Any = None
    architecture: Any = None
    version: Any = None
    display_version: Any = None
    channel: Any = None


class _Os(Struct, gc=False):
    name: Any = None
    version: Any = None


class _System(Struct, gc=False):
    os: _Os | None = None


class _Environment(Struct, gc=False):
    system: _System | None = None


class _Payload(Struct, rename="camel", gc=False):
    modules: Raw = EMPTY_LIST
    hangs: Hangs | None = None
    time_since_last_ping: Any = None


class _PingInfo(Struct, gc=False):
    end_time: Any = None


class _Document(Struct, gc=False):
    format: Any = None
    document_id: Any = None
    submission_timestamp: Any = None
    client_info: _ClientInfo | None = None
    metrics: _Metrics | None = None
    normalized_channel: Any = None
    ping_info: _PingInfo | None = None
    id: Any = None
    creation_date: Any = field(default=None, name="creationDate")
    application: _Application | None = None
    environment: _Environment | None = None
    payload: _Payload | None = None


class _Client(Struct, frozen=True, gc=False):
    """Many pings say the same of the software that sent them."""

    platform: str
    labels: str | None
    os_version: str | None
    architecture: str | None
    build_id: str | None


# With the hook, a number too large for a float spoils only its own field.
_decode_document = msgspec.json.Decoder(_Document, float_hook=float).decode
_decode_hangs = msgspec.json.Decoder(Hangs | None, float_hook=float).decode


class PingReader:
    def __init__(self, client_key: bytes, today: dt.date) -> None:
        self.client_hash = ClientHasher(client_key)
        self._today = today

    def read(self, record: bytes, origin: Origin) -> Ping:
        """Raise BadPingError for a record that cannot count."""
        if len(record) > MAX_PING_BYTES:
            raise BadPingError("too_large", f"past the size limit of {MAX_PING_BYTES // 2**20} MiB")
        try:
            if not record.isascii():
                record.decode()  # The parser does not check the text that it skips.
            return self._read(record, origin)
        except UnicodeDecodeError as error:
            raise BadPingError("invalid_utf8", f"invalid UTF-8 at byte {error.start}") from None
        except msgspec.ValidationError as error:
            raise BadPingError("not_a_ping", str(error)) from None
        except msgspec.DecodeError as error:
            raise BadPingError("not_json", str(error)) from None
        except RecursionError:
            raise BadPingError("too_deep", "past the nesting limit of 500 levels") from None

    def _read(self, record: bytes, origin: Origin) -> Ping:
        document = _decode_document(record)
        if document.format and str(document.format).startswith("hang-report"):
            return read_report(record, origin, self._today, self.client_hash)
        usage_ms = None
        if document.client_info or document.metrics:
            info = document.client_info or _ClientInfo()
            objects = (document.metrics and document.metrics.object) or _Objects()
            hangs = objects.hangs_reports or objects.sent_reports
            modules = bytes(objects.hangs_modules if objects.hangs_reports else objects.sent_modules)
        elif payload := document.payload:
            info, hangs, modules = _legacy_info(document), payload.hangs, bytes(payload.modules)
            usage_ms = number(payload.time_since_last_ping)
        else:
            raise BadPingError("not_a_ping", f"it has no client_info or payload, and its format is not {REPORT_FORMAT}")
        # An export may write BigQuery's JSON columns as strings.
        if isinstance(hangs, str):
            hangs = _decode_hangs(hangs)
        if modules.startswith(b'"'):
            modules = bytes(msgspec.json.decode(decode_any(modules) or "[]", type=Raw))

        client = _client(info, info.app_channel or document.normalized_channel, origin.labels)
        submitted = document.submission_timestamp
        build_date = _build_date(client.build_id, str(submitted)[:10] if submitted else "", self._today)
        if not hangs:
            raise BadPingError("no_hangs", "the ping has no list of hangs, or an empty one")
        document_id = identifier(document.document_id or document.id)
        # Without an id, the content is the identity, however it was spaced or ordered.
        content = xxh3_64_intdigest(record if document_id else msgspec.json.encode(decode_any(record), order="sorted"))
        sent = instant(submitted or document.creation_date or (document.ping_info and document.ping_info.end_time))
        row = PingRow(
            xxh3_64_intdigest(document_id.encode()) if document_id else content,
            content ^ origin.salt,
            origin.source,
            self.client_hash(info.client_id),
            client.platform,
            client.os_version,
            client.architecture,
            client.build_id,
            document_id,
            usage_ms,
            client.labels,
            recorded=sent,
            late=bool(sent and sent.date() - build_date > STRAGGLERS_AFTER),
        )
        return Ping(build_date, row, hangs, modules)


def _legacy_info(document: _Document) -> _ClientInfo:
    application = document.application or _Application()
    system = document.environment and document.environment.system
    os = (system and system.os) or _Os()
    release = application.display_version or application.version
    return _ClientInfo(
        os.name, os.version, application.architecture, application.build_id, None, release, application.channel
    )


def _client(info: _ClientInfo, channel: object, labels: str | None) -> _Client:
    fields = info.os, info.app_display_version, channel, info.os_version, info.architecture, info.app_build
    try:
        return _read_client(labels, *fields)
    except TypeError:  # A list or an object cannot be a key of the cache.
        return _read_client(labels, *map(text, fields))


@lru_cache(maxsize=4096, typed=True)
def _read_client(labels: str | None, *fields: object) -> _Client:
    os, release, channel, os_version, architecture, build_id = map(text, fields)
    own = ((PLATFORM, os), (RELEASE, release), (CHANNEL, channel))
    return _Client(*platform_and_labels(own, labels), os_version, architecture, build_id)


@lru_cache(maxsize=4096)
def _build_date(build_id: str | None, submitted: str, today: dt.date) -> dt.date:
    try:
        date = parse_date((build_id or "").strip()[:8])
    except UsageError:
        problem = f"build id {build_id[:40]!r} does not start with a date" if build_id else "it has no build id"
        raise BadPingError("bad_build_id", problem) from None
    try:
        submission_day = parse_date(submitted)
    except UsageError:
        submission_day = dt.date.max
    if date < FIRST_BUILD_DATE:
        raise BadPingError("bad_build_id", f"build date {date} is before 2017")
    day_before = date - dt.timedelta(days=1)
    if day_before > (latest := min(today, submission_day)):
        counts_from = day_before if day_before <= submission_day else None
        raise BadPingError("bad_build_id", f"build date {date} is more than a day after {latest}", counts_from)
    return date
