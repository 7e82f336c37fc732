import datetime as dt
import email
import email.policy
import socketserver
import threading

import pytest
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.slack import NotifySlack

from hang_assets.alerts.channels import URLS_VARIABLE, Channel, DeliveryError, configured_channels
from hang_assets.alerts.events import Event
from hang_assets.alerts.messages import compose
from tests.support.webhooks import SECRET, serving_webhook

NAME = "Map<K, V>::operator&&<!channel>\r\nBcc: x"
SHOWN = "Map<K, V>::operator&&<!channel> Bcc: x"
(MESSAGE,) = compose(
    [Event(key="1", kind="regression", name=NAME, failing=True, dataset="firefox", time=dt.datetime.now(dt.UTC))]
)


@pytest.mark.parametrize("scheme", ["http", "json"])
def test_a_webhook_gets_names_as_they_are(scheme):
    with serving_webhook() as webhook:
        Channel(1, webhook.url.replace("http", scheme)).send(MESSAGE)
    assert webhook.titles == [f"firefox: regression in {SHOWN}"]
    assert f"Regression: {SHOWN}" in webhook.received[0]["message"].splitlines()


def test_slack_gets_names_escaped_once(monkeypatch):
    with serving_webhook() as webhook:
        monkeypatch.setattr(NotifySlack, "webhook_url", webhook.url)
        Channel(1, "slack://T00000000/B00000000/XXXXXXXXXXXXXXXXXXXXXXXX").send(MESSAGE)
    (payload,) = webhook.received
    escaped = "Map&lt;K, V&gt;::operator&amp;&amp;&lt;!channel&gt; Bcc: x"
    assert payload["mrkdwn"] is False
    assert payload["attachments"][0]["title"] == f"firefox: regression in {escaped}"
    assert f"Regression: {escaped}" in payload["attachments"][0]["text"].splitlines()


def test_a_webhook_is_called_at_its_exact_address():
    with serving_webhook() as webhook:
        Channel(1, f"{webhook.url}/?api-version=1&sp=%2Ftriggers%2Frun&Sig=a%2Bb").send(MESSAGE)
    assert webhook.paths == [f"/{SECRET}/?api-version=1&sp=%2Ftriggers%2Frun&Sig=a%2Bb"]


def test_discord_gets_a_long_digest_in_pieces_that_mention_nobody(monkeypatch):
    now, name = dt.datetime.now(dt.UTC), "@everyone " + "Long::" * 40
    events = [
        Event(key=str(n), kind="regression", name=f"{name}{n}", failing=True, dataset="a", time=now) for n in range(12)
    ]
    with serving_webhook() as webhook:
        monkeypatch.setattr(NotifyDiscord, "notify_url", webhook.url)
        Channel(1, f"https://discord.com/api/webhooks/{'1' * 18}/{'t' * 64}").send(*compose(events))
    pieces = [payload["content"] for payload in webhook.received]
    assert max(map(len, pieces)) <= 2000 < sum(map(len, pieces))
    assert ("".join(pieces).count("everyone"), "".join(pieces).count("@everyone")) == (12, 0)


def test_mail_is_plain_text():
    mails = []

    class Smtp(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"220 ready\r\n")
            for line in self.rfile:
                if line.lower().startswith(b"data"):
                    self.wfile.write(b"354 go on\r\n")
                    mails.append(b"".join(iter(self.rfile.readline, b".\r\n")))
                self.wfile.write(b"250 ok\r\n")

    with socketserver.TCPServer(("127.0.0.1", 0), Smtp) as server:
        thread = threading.Thread(target=server.handle_request, daemon=True)
        thread.start()
        Channel(1, f"mailto://127.0.0.1:{server.server_address[1]}?from=a@example.org&to=b@example.org").send(MESSAGE)
        thread.join()
    (mail,) = (email.message_from_bytes(content, policy=email.policy.default) for content in mails)
    assert (mail["Subject"], mail["Bcc"]) == (f"firefox: regression in {SHOWN}", None)
    assert mail.get_content_type() == "text/plain"
    assert f"Regression: {SHOWN}" in mail.get_content().splitlines()


@pytest.mark.parametrize("form", ["{} {}", "{},{}", " {}, {}\r\n", "{}\n{}", '"{}" "{}"', "{0};{1};{0}"])
def test_urls_are_read_however_they_are_separated(monkeypatch, form):
    urls = ["json://127.0.0.1/a", "mailto://127.0.0.1?to=a@example.org,b@example.org"]
    monkeypatch.setenv(URLS_VARIABLE, form.format(*urls))
    assert [channel.url for channel in configured_channels()] == urls


def test_an_unknown_url_is_named_by_its_place_alone():
    with pytest.raises(DeliveryError, match=f"^URL 2 in {URLS_VARIABLE} is not one that apprise knows$"):
        Channel(2, f"nonesuch://{SECRET}").send(MESSAGE)
