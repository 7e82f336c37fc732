"""The main paths in the system's Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi."""

import itertools
import json
import re
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

from hang_assets.queries.diff import diff
from hang_assets.queries.diff_page import diff_page
from tests.support.shop import CALLER, HELPER

pytestmark = pytest.mark.browser

ONLY_LOOPBACK = 'user_pref("network.dns.disabled", true);'
FIND = """async (selector, text) => {
  for (const end = Date.now() + 30000; Date.now() < end; await new Promise((resolve) => setTimeout(resolve, 50))) {
    const found = [...document.querySelectorAll(selector)].find((element) => element.textContent.includes(text));
    if (!found || document.querySelector("[aria-busy]")) continue;
    found.scrollIntoView({ block: "center" });
    return found;
  }
  throw new Error(`No ${selector} has ${text}. The page says: ${document.body.innerText}`);
}"""


class Firefox:
    def __init__(self, socket):
        self.socket, self.ids, self.errors = socket, itertools.count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(timeout=60)))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, address):
        self.send("browsingContext.navigate", context=self.context, url=address, wait="complete")

    def find(self, selector, text=""):
        arguments = [{"type": "string", "value": value} for value in (selector, text)]
        call = {"functionDeclaration": FIND, "arguments": arguments, "awaitPromise": True}
        found = self.send("script.callFunction", target={"context": self.context}, **call)
        assert found["type"] == "success", found["exceptionDetails"]["text"]
        return {"type": "element", "element": {"sharedId": found["result"]["sharedId"]}}

    def click(self, selector, text=""):
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": self.find(selector, text)}
        self.perform("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def type(self, text):
        self.perform("key", [{"type": action, "value": key} for key in text for action in ("keyDown", "keyUp")])

    def perform(self, device, actions):
        sources = [{"type": device, "id": device, "actions": actions}]
        self.send("input.performActions", context=self.context, actions=sources)


@pytest.fixture
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    assert program, "This test needs firefox-esr on PATH."
    profile = tmp_path_factory.mktemp("profile")
    (profile / "user.js").write_text(ONLY_LOOPBACK)
    words = [program, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", proxy=None, open_timeout=60) as socket:
                yield (browser := Firefox(socket))
                assert not browser.errors
        finally:
            process.terminate()


def test_from_a_finding_to_its_release_and_its_stacks(firefox, serve, shop, tmp_path):
    firefox.open(serve(shop))
    firefox.click("[aria-label='Open regressions'] a", CALLER)
    firefox.find("[aria-label=Callees] button", HELPER)
    firefox.click(".history data-chart", "onset")
    firefox.find("[aria-label=Verdict] .verdict", f"{CALLER}, in builds since")

    firefox.click("a", "Diff the two releases")
    firefox.find("[aria-label=Changes] a", CALLER)
    firefox.find(".flame .grew", CALLER)

    firefox.type("/validate")
    firefox.find("[aria-label='Matching functions'] li", f"{CALLER}100%")
    firefox.click("#tab-flame")
    firefox.click("button", "Bottom-up")
    firefox.find("[aria-label=Bottom-up] button:nth-child(2)", HELPER)

    compared = []
    result = diff(shop, "release=1.1", "release=1.2", on_sides=compared.append)
    (tmp_path / "diff.html").write_bytes(diff_page(result, compared[0], ["1.1", "1.2"]))
    firefox.open((tmp_path / "diff.html").as_uri())
    firefox.find(".flame .grew", CALLER)
