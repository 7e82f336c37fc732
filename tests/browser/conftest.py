"""A real Chromium that reaches only loopback. A test fails if its page logs an error or asks for anything outside."""

import shutil
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
QUIET_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@dataclass
class Complaints:
    """What went wrong in the page. A test that expects some of it asserts on the list, and then clears it."""

    errors: list[str] = field(default_factory=list)
    outside_requests: list[str] = field(default_factory=list)


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "The browser tests need chromium on PATH."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=QUIET_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def complaints():
    found = Complaints()
    yield found
    assert found == Complaints()


@pytest.fixture
def page(browser, complaints):
    def refuse(route):
        complaints.outside_requests.append(route.request.url)
        route.abort()

    context = browser.new_context(
        viewport={"width": 1440, "height": 900}, locale="en-US", permissions=["clipboard-read", "clipboard-write"]
    )
    context.route(lambda url: urlsplit(url).hostname not in LOOPBACK_HOSTS, refuse)
    page = context.new_page()
    page.on("console", lambda message: message.type == "error" and complaints.errors.append(message.text))
    page.on("pageerror", lambda error: complaints.errors.append(str(error)))
    yield page
    context.close()
