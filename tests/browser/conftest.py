"""A real Chromium that reaches only loopback. A test fails if its page logs an error or asks for anything outside."""

import random
import shutil
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from hang_assets.dashboard.server import serving
from hang_assets.queries.site_answers import answer_question
from tests.support.shop import shop_days, shop_site

# Only a test that fails waits so long, and a busy machine needs more than the usual five seconds.
expect.set_options(timeout=15_000)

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


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    return shop_site(tmp_path_factory.mktemp("shop"), shop_days(random.Random(1)))


@pytest.fixture
def complaints():
    found = Complaints()
    yield found
    assert found == Complaints()


@pytest.fixture
def serve():
    """Serve a dataset's site as `hang-assets serve` does, or else as a static host."""
    with ExitStack() as servers:

        def serve(dataset, static=False):
            answer = None if static else partial(answer_question, dataset.workspace)
            return servers.enter_context(serving(dataset.workspace.store.site, "127.0.0.1", 0, answer))

        yield serve


@pytest.fixture
def page(new_visitor):
    return new_visitor()


@pytest.fixture
def new_visitor(browser, complaints):
    """Open a page in a browser profile of its own, which shares no storage, cache or history with any other."""

    def refuse(route):
        complaints.outside_requests.append(route.request.url)
        route.abort()

    def new_visitor():
        permissions = ["clipboard-read", "clipboard-write"]
        context = browser.new_context(viewport={"width": 1440, "height": 900}, locale="en-US", permissions=permissions)
        contexts.callback(context.close)
        context.route(lambda url: urlsplit(url).hostname not in LOOPBACK_HOSTS, refuse)
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and complaints.errors.append(message.text))
        page.on("pageerror", lambda error: complaints.errors.append(str(error)))
        return page

    with ExitStack() as contexts:
        yield new_visitor
