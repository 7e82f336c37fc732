"""Send messages to channels. A channel's URL holds its secret, so nothing here shows or stores one."""

import hashlib
import logging
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from hang_assets.alerts.messages import Message
from hang_assets.errors import HangAssetsError

if TYPE_CHECKING:
    from apprise import NotifyBase

URLS_VARIABLE = "HANG_ASSETS_ALERT_URLS"

# A comma also separates the recipients within one URL.
_SEPARATOR = re.compile(r"[,;]*\s+|[,;]+(?=\w+://)")
_MENTION = re.compile(r"@(?=everyone|here|[!&]?\d+>)")
_TIMEOUT_SECONDS = 10


class DeliveryError(HangAssetsError):
    """A channel did not take a message."""


@dataclass(frozen=True)
class Channel:
    number: int
    url: str = field(repr=False)
    variable: str = URLS_VARIABLE
    owners: tuple[str, ...] | None = None
    """A channel that has owners hears only of their regressions."""

    @property
    def id(self) -> str:
        return hashlib.sha256(self.url.encode(errors="replace")).hexdigest()[:16]

    def send(self, message: Message) -> None:
        from apprise import Apprise, NotifyFormat, NotifyType

        if (service := self._service) is not None:
            title, body = message.title, message.body
            if service.service_name == "Discord":
                title, body = (_MENTION.sub("@\N{ZERO WIDTH SPACE}", text) for text in (title, body))
            # Told that it is text, apprise escapes it for each service. Slack would otherwise obey <!channel>.
            name = str(service.service_name)
            taken = bool(Apprise(service).notify(body, title, NotifyType(message.severity), NotifyFormat.TEXT))
        elif self.url.lower().startswith(("http://", "https://")):
            name, taken = "webhook", self._post(message)
        else:
            raise DeliveryError(f"URL {self.number} in {self.variable} is not one that apprise knows")
        if not taken:
            raise DeliveryError(f"Alert channel {self.number} ({name}) is down, or refused a message")

    def _post(self, message: Message) -> bool:
        """Post to the address exactly as it was given. Apprise would take its query for options of its own."""
        import httpx

        logging.getLogger("httpx").setLevel(logging.WARNING)  # Below that, it logs each URL.
        content = {"version": "1.0", "title": message.title, "message": message.body, "type": message.severity}
        try:
            return httpx.post(self.url, json=content | {"attachments": []}, timeout=_TIMEOUT_SECONDS).is_success
        except (httpx.HTTPError, httpx.InvalidURL):
            return False

    @cached_property
    def _service(self) -> "NotifyBase | None":
        """Apprise knows its own schemes, and the web addresses of Slack, Discord and others."""
        from apprise import Apprise, AppriseAsset, OverflowMode  # Half a second, which a quiet run should not pay.

        logging.getLogger("apprise").disabled = True  # It quotes URLs.
        asset = AppriseAsset(app_id="Hang Assets", app_desc="Hang Assets", image_url_mask="", image_url_logo="")
        service = Apprise.instantiate(self.url, asset)
        if service is not None and "overflow=" not in self.url:
            service.overflow_mode = OverflowMode.SPLIT
        return service


def configured_channels(owner_channels: Mapping[str, str] | None = None) -> list[Channel]:
    """List each URL once. `owner_channels` names, by owner, the variable that holds the owner's own URLs."""
    channels = {url: Channel(number, url) for number, url in _numbered_urls(URLS_VARIABLE)}
    for owner, variable in (owner_channels or {}).items():
        for number, url in _numbered_urls(variable):
            channel = channels.setdefault(url, Channel(number, url, variable, owners=()))
            if channel.owners is not None:
                channels[url] = replace(channel, owners=(*channel.owners, owner))
    return list(channels.values())


def _numbered_urls(variable: str) -> list[tuple[int, str]]:
    urls = (url.strip("\"',;") for url in _SEPARATOR.split(os.environ.get(variable, "")))
    return list(enumerate(dict.fromkeys(filter(None, urls)), start=1))
