"""Pyroscope's agents upload in two ways: `/ingest`, with labels in the query, and a protobuf `Push` request."""

import datetime as dt
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from google.protobuf.message import DecodeError
from xxhash import xxh3_64_hexdigest

from hang_assets.collector.limits import MAX_PROFILES_PER_REQUEST, bad_request, too_large
from hang_assets.sources.origins import MAX_LABEL_CHARACTERS, parse_label
from hang_assets.sources.profilers.pprof.schema import message_classes
from hang_assets.stacks.measures import LOCK_MEASURES
from hang_assets.stacks.profile import Profile

APPLICATION_LABEL, TYPE_LABEL = "service_name", "__name__"

(PushRequest,) = message_classes(
    {
        "Label": {"name": (1, "string"), "value": (2, "string")},
        "Sample": {"raw_profile": (1, "bytes"), "id": (2, "string")},
        "Series": {"labels": (1, "repeated Label"), "samples": (2, "repeated Sample")},
        "PushRequest": {"series": (1, "repeated Series")},
    },
    "PushRequest",
)

_TYPE_BY_MEASURE = {
    "time": "cpu",
    "wall": "wall",
    "live": "heap",
    "allocated": "alloc",
    "waits": "waits",
    "contention": "contention",
}
"""A profile goes to one dataset for each of these measures that it has."""

_TYPES_TOLD_BY_MEASURE = ("", "process_cpu", "cpu", "wall", "memory", "block", "mutex", "lock")
_READABLE_FORMATS = ("", "pprof", "jfr", "folded", "collapsed", "groups", "speedscope")
_MAX_NAME_LENGTH = 40


class AgentProfile(NamedTuple):
    content: bytes
    labels: dict[str, str]
    """They include the agent's private ones, which start with `__`."""
    identity: str
    """This tells two profiles of equal content apart, and is the same when an agent tries again."""
    date: dt.date | None = None
    is_period: bool = True

    @property
    def public_labels(self) -> dict[str, str]:
        texts = (f"{key}={value}"[:MAX_LABEL_CHARACTERS] for key, value in self.labels.items() if key[:2] != "__")
        return dict(filter(None, map(parse_label, texts)))


def read_push(body: bytes) -> Iterator[AgentProfile]:
    try:
        request = PushRequest.FromString(body)
    except DecodeError:
        raise bad_request("the body is not a PushRequest in binary protobuf") from None
    if len(request.series) + sum(len(series.samples) for series in request.series) > 2 * MAX_PROFILES_PER_REQUEST:
        raise too_large(f"a request may hold {MAX_PROFILES_PER_REQUEST:,} profiles")
    for series in request.series:
        labels = {label.name: label.value for label in series.labels}
        # Grafana Alloy marks the profiles that it has already turned from totals into periods.
        is_period = "otel.scope.name" in labels or labels.get("__delta__") == "false"
        for sample in series.samples:
            yield AgentProfile(sample.raw_profile, labels, sample.id, is_period=is_period)


def read_ingest(query: Mapping[str, str], parts: Mapping[str, bytes]) -> AgentProfile:
    """Read `?name=app{key=value,...}&from=...`. A body that is not a form is given as the part `profile`."""
    name = re.fullmatch(r"([^{}]+)(?:\{(.*)\})?", query.get("name", "").strip(), re.DOTALL)
    if not name:
        raise bad_request("write the query's `name` as application{key=value,...}")
    if query.get("format", "") not in _READABLE_FORMATS:
        raise bad_request(f"`format` may be {', '.join(_READABLE_FORMATS[1:])}")
    content = parts.get("profile", parts.get("jfr"))
    if content is None:
        raise bad_request("the form has no part named `profile` or `jfr`")
    # A piece with no `=` is the rest of a value that had a comma.
    pairs = (pair.partition("=") for pair in re.split(r",(?=[^,=]*=)", name[2] or ""))
    labels = {key.strip(): value.strip() for key, _, value in pairs}
    labels[APPLICATION_LABEL] = labels.get(APPLICATION_LABEL) or name[1].strip()
    if b"mutex_duration" in parts.get("sample_type_config", b""):
        labels[TYPE_LABEL] = "mutex"
    start = query.get("from", "")
    identity = f"{start} {query.get('until', '')}"
    return AgentProfile(content, labels, identity, _date(start), is_period="prev_profile" not in parts)


def measures_by_dataset(sent: AgentProfile, profile: Profile) -> dict[str, str]:
    """Choose the datasets, which are named `<application>-<type>`, and what each takes of the profile."""
    application = _slug(sent.labels.get(APPLICATION_LABEL, ""))
    if not application:
        raise bad_request(f"it names no application in its `{APPLICATION_LABEL}` label")
    sent_type = sent.labels.get(TYPE_LABEL, "")
    measures = [measure for measure in profile.measures if measure in _TYPE_BY_MEASURE]
    if LOCK_MEASURES.issubset(measures):
        # An empty profile of Go's could be of either, and must count as exposure for its own alone.
        measures.remove("waits" if sent_type == "mutex" else "contention")
    if sent_type not in _TYPES_TOLD_BY_MEASURE:
        return {_dataset_name(application, sent_type): profile.measure}
    types = {_TYPE_BY_MEASURE[measure]: measure for measure in measures} or {profile.measure: profile.measure}
    return {_dataset_name(application, name): measure for name, measure in types.items()}


def _dataset_name(application: str, profile_type: str) -> str:
    suffix = f"-{_slug(profile_type)[:20]}"
    if not application[0].isalpha():
        application = f"app-{application}"
    if len(application + suffix) > _MAX_NAME_LENGTH:
        suffix = f"-{xxh3_64_hexdigest(application.encode())[:6]}{suffix}"
    return application[: _MAX_NAME_LENGTH - len(suffix)] + suffix


def _slug(name: str) -> str:
    """A name in another script would lose its letters, so it gains a digest that keeps it apart from others."""
    slug = re.sub(r"[^a-z0-9_]+", "-", name.lower())
    return (slug if name.isascii() else f"{slug}-{xxh3_64_hexdigest(name.encode())[:6]}").strip("-")


def _date(unix_time: str) -> dt.date | None:
    """Agents count in seconds or in nanoseconds. In this century, the first ten digits are the seconds of either."""
    if re.fullmatch(r"([0-9]{3}){0,3}[0-9]{10}", unix_time):
        return dt.datetime.fromtimestamp(int(unix_time[:10]), dt.UTC).date()
    return None
