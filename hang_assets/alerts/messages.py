"""Put events into words. Everything here is plain text; a channel that reads markup escapes it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from hang_assets.alerts.events import ConditionKind, Event
from hang_assets.text import printable

MOST_SINGLE_MESSAGES = 5
DIGEST_LINES = 12
_TITLE_CHARACTERS, _DETAIL_CHARACTERS, _DIGEST_LINE_CHARACTERS = 200, 1500, 300

_HEADLINES: dict[ConditionKind, tuple[str, str]] = {
    "blocking check": ("blocking check {} failed", "recovered: check {} passes"),
    "warning": ("warning from check {}", "recovered: check {} passes"),
    "run": ("{} failed", "recovered: {} succeeded"),
    "input": ("cannot read {}", "recovered: {} is readable, or gone"),
    "regression": ("regression in {}", "recovered: regression in {}"),
}

Severity = Literal["failure", "warning", "success"]
"""The gravest comes first."""


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    severity: Severity
    events: Sequence[Event]


def compose(events: Sequence[Event]) -> list[Message]:
    """Write a message for each event, or a digest of many. Regressions are never buried in a digest of other things."""
    messages: list[Message] = []
    regressions = [event for event in events if event.kind == "regression"]
    others = [event for event in events if event.kind != "regression"]
    for group in (others, regressions):
        messages += [_digest(group)] if len(group) > MOST_SINGLE_MESSAGES else map(_single, group)
    return messages


def shortened(message: Message) -> Message:
    """Keep only what no service can find fault with, for a channel that refuses the whole."""
    title = f"{message.events[0].dataset}: there is news, which this channel refused"
    return Message(title, "To read it, run: hang-assets status --alerts", message.severity, message.events)


def headline(event: Event) -> str:
    failed, recovered = _HEADLINES[event.kind]
    if event.lapsed:
        return f"can no longer be followed: {failed.format(event.name)}"
    return (failed if event.failing else recovered).format(event.name)


def _single(event: Event) -> Message:
    where = f"{event.dataset} {event.date}" if event.date else event.dataset
    lines = [
        _line(event.detail or headline(event), _DETAIL_CHARACTERS),
        "",
        f"Dataset: {event.dataset}",
        *([f"Build date: {event.date}"] if event.date else []),
        f"{event.kind.capitalize()}: {_line(event.name, _DETAIL_CHARACTERS)}",
        f"Noticed: {event.time:%Y-%m-%d %H:%M} UTC",
        event.link,
    ]
    title = _line(f"{where}: {headline(event)}", _TITLE_CHARACTERS)
    return Message(title, "\n".join(lines).strip(), _severity([event]), [event])


def _digest(events: Sequence[Event]) -> Message:
    counts = Counter(_label(event) for event in events)
    newest_first = events[::-1]
    ranked = [event for severity in get_args(Severity) for event in newest_first if _severity([event]) == severity]
    lines = [", ".join(f"{label}: {count}" for label, count in counts.items()), ""]
    for event in ranked[:DIGEST_LINES]:
        summary = f"{event.date or ''} {headline(event)}. {event.detail}"
        lines.append(f"{_line(summary, _DIGEST_LINE_CHARACTERS)} {event.link}".strip())
    if rest := ranked[DIGEST_LINES:]:
        lines += ["", f"For {len(rest)} more, run: hang-assets status --alerts"]
    failing, recovered = sum(event.failing for event in events), counts["recovered"]
    title = f"{events[0].dataset}: digest, {failing} new and {recovered} recovered"
    if lapsed := sum(event.lapsed for event in events):
        title += f", with {lapsed} no longer followed"
    return Message(title, "\n".join(lines), _severity(events), events)


def _label(event: Event) -> str:
    if not event.failing:
        return "no longer followed" if event.lapsed else "recovered"
    return {"run": "failed runs", "input": "unreadable files", "regression": "regressions"}.get(event.kind, event.name)


def _severity(events: Sequence[Event]) -> Severity:
    kinds = {event.kind for event in events if event.failing or event.lapsed}
    if kinds & {"blocking check", "run"}:
        return "failure"
    return "warning" if kinds else "success"


def _line(text: str, limit: int) -> str:
    """Keep to one line, so that a name can neither forge a field nor end a mail header."""
    text = " ".join(printable(text, " ").split())
    return text if len(text) <= limit else text[: limit - 1] + "…"
