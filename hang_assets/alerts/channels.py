"""Where messages go. A channel's URL holds its secret, so nothing here shows or stores one."""

import hashlib
import logging
import os
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from hang_assets.alerts.messages import Message
from hang_assets.errors import HangAssetsError

if TYPE_CHECKING:
    from apprise import NotifyBase

URLS_VARIABLE = "HANG_ASSETS_ALERT_URLS"

# A comma also separates the recipients within one URL.
_SEPARATOR = re.compile(r"[,;]*\s+|[,;]+(?=\w+://)")


class DeliveryError(HangAssetsError):
    """A channel did not take a message."""


@dataclass(frozen=True)
class Channel:
    number: int
    url: str = field(repr=False)

    @property
    def id(self) -> str:
        return hashlib.sha256(self.url.encode(errors="replace")).hexdigest()[:16]

    def send(self, message: Message) -> None:
        from apprise import Apprise, NotifyFormat, NotifyType

        service = self._service
        if service is None:
            raise DeliveryError(f"URL {self.number} in {URLS_VARIABLE} is not one that apprise knows")
        # Told that it is text, apprise escapes it for each service. Slack would otherwise obey <!channel>.
        if not Apprise(service).notify(message.body, message.title, NotifyType(message.severity), NotifyFormat.TEXT):
            raise DeliveryError(f"Alert channel {self.number} ({service.service_name}) is down, or refused a message")

    @cached_property
    def _service(self) -> "NotifyBase | None":
        from apprise import Apprise, AppriseAsset  # Half a second, which a run with nothing to send should not pay.

        logging.getLogger("apprise").disabled = True  # It quotes URLs.
        asset = AppriseAsset(app_id="Hang Assets", app_desc="Hang Assets", image_url_mask="", image_url_logo="")
        # Apprise knows the web addresses of Slack and others. Any other is a JSON webhook.
        as_webhook = re.sub(r"(?i)\Ahttp", "json", self.url)
        return Apprise.instantiate(self.url, asset) or Apprise.instantiate(as_webhook, asset)


def configured_channels() -> list[Channel]:
    urls = (url.strip("\"',;") for url in _SEPARATOR.split(os.environ.get(URLS_VARIABLE, "")))
    return [Channel(number, url) for number, url in enumerate(dict.fromkeys(filter(None, urls)), start=1)]
