"""Driving Chromium and Firefox alike, through the WebDriver BiDi protocol.

Playwright cannot open a page in Debian's Firefox, and has no pinch.
"""

import base64
import contextlib
import itertools
import json
import os
import re
import shutil
import subprocess
import time

import pytest

PHONE, PHONE_ON_ITS_SIDE, LAPTOP, PROJECTOR = (390, 664), (844, 390), (1366, 680), (1920, 1080)
KEYS = {
    "Tab": "\ue004",
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Escape": "\ue00c",
    "Backspace": "\ue003",
    "PageUp": "\ue00e",
    "PageDown": "\ue00f",
    "End": "\ue010",
    "Home": "\ue011",
    "Left": "\ue012",
    "Up": "\ue013",
    "Right": "\ue014",
    "Down": "\ue015",
}
# Neither may animate, or call home.
CHROMIUM_FLAGS = [
    *("--headless", "--force-prefers-reduced-motion", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]
FIREFOX_SETTINGS = {"ui.prefersReducedMotion": 1, "network.dns.disabled": True, "accessibility.tabfocus": 7}


@contextlib.contextmanager
def launched(name, folder):
    client = pytest.importorskip("websockets.sync.client")
    if name == "firefox":
        command = [_found("firefox-esr", "firefox"), "--headless", "--no-remote", "--profile", folder]
        command, capabilities = [*command, "--remote-debugging-port=0"], {}
        lines = (f"user_pref({json.dumps(key)}, {json.dumps(x)});" for key, x in FIREFOX_SETTINGS.items())
        (folder / "user.js").write_text("\n".join(lines))
    else:
        command = [_found("chromedriver"), "--port=0"]
        capabilities = {"goog:chromeOptions": {"binary": _found("chromium"), "args": CHROMIUM_FLAGS}}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            announced = (
                re.search(r"(?:ws://127.0.0.1:|successfully on port )(\d+)", x) for x in process.stdout
            )
            port = next(filter(None, announced))[1]
            with client.connect(f"ws://127.0.0.1:{port}/session", max_size=None, proxy=None) as socket:
                browser = Browser(socket, capabilities)
                try:
                    yield browser
                finally:
                    browser.send("browser.close")
        finally:
            process.terminate()


def _found(*programs):
    return next(filter(None, map(shutil.which, programs)), None) or pytest.skip(f"needs {programs[0]}")


class Browser:
    def __init__(self, socket, capabilities):
        self.socket, self.serials, self.trouble = socket, itertools.count(), []
        self.sites, self.requests = [], []  # the addresses that we have served, and all that was asked for
        session = self.send("session.new", capabilities={"alwaysMatch": capabilities})
        self.sees_workers = session["capabilities"]["browserName"] == "firefox"  # their requests, that is
        self.tab = self.send("browsingContext.create", type="tab")["context"]
        events = ["log.entryAdded", "network.beforeRequestSent", "browsingContext.userPromptOpened"]
        self.send("session.subscribe", events=events, contexts=[self.tab])

    def send(self, method, **params):
        serial = next(self.serials)
        self.socket.send(json.dumps({"id": serial, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(120))).get("id") != serial:
            self.requests.append(url := reply["params"].get("request", {}).get("url", ""))
            if not url.startswith(("file:", "data:", "about:", *self.sites)):
                self.trouble.append(reply["params"].get("text") or reply)
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, path, size=LAPTOP):
        self.resize(size)
        self.go(path.as_uri())

    def go(self, url):
        self.send("browsingContext.navigate", context=self.tab, url=url, wait="complete")
        self.settle()

    def wait(self, condition):
        """Until some JavaScript is true, which is then returned."""
        for _ in range(2400):
            if value := self.run(condition):
                return value
            time.sleep(0.05)
        pytest.fail(f"{condition} never came true. The page says: {self.text('body')[:1000]}")

    def resize(self, size):
        self.send(
            "browsingContext.setViewport", context=self.tab, viewport={"width": size[0], "height": size[1]}
        )

    def frames(self):
        (tab,) = self.send("browsingContext.getTree", root=self.tab)["contexts"]
        return [frame["context"] for frame in tab["children"]]

    def run(self, expression, frame=None):
        """The value of some JavaScript, in which `$` and `$$` find elements."""
        helpers = "const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)];"
        code = f"(async () => {{ {helpers} return JSON.stringify([await ({expression})]); }})()"
        reply = self.send(
            "script.evaluate", expression=code, target={"context": frame or self.tab}, awaitPromise=True
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])[0]

    def settle(self):
        self.run("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def text(self, selector, frame=None):
        return self.run(f"$({selector!r}).innerText ?? $({selector!r}).textContent", frame)

    def box(self, selector, frame=None):
        return self.run(f"$({selector!r}).getBoundingClientRect()", frame)

    def spot(self, selector, right=0.5, down=0.5):
        box = self.box(selector)
        return box["x"] + right * box["width"], box["y"] + down * box["height"]

    def _act(self, *sources):
        self.send("input.performActions", context=self.tab, actions=list(sources))
        self.settle()

    def press(self, *chords):
        """Each is a key, such as "Right" or "7", or several, such as "Shift Right"."""
        actions = []
        for keys in ([KEYS.get(key, key) for key in chord.split() or " "] for chord in chords):
            actions += [{"type": "keyDown", "value": key} for key in keys]
            actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self._act({"type": "key", "id": "keyboard", "actions": actions})

    def _pointer(self, kind, name, spots, presses=True):
        first, *rest = ({"type": "pointerMove", "x": round(x), "y": round(y)} for x, y in spots)
        down, up = {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}
        actions = [first, down, *rest, up] if presses else [first]
        return {"type": "pointer", "id": name, "parameters": {"pointerType": kind}, "actions": actions}

    def hover(self, spot):
        self._act(self._pointer("mouse", "mouse", [spot], presses=False))

    def drag(self, *spots):
        self._act(self._pointer("mouse", "mouse", spots))

    def click(self, selector):
        self.drag(self.spot(selector))

    def touch(self, *fingers):
        """Each finger is the spots that it passes through."""
        self._act(*(self._pointer("touch", f"finger{i}", spots) for i, spots in enumerate(fingers)))

    def tap(self, selector):
        self.touch([self.spot(selector)])

    def wheel(self, spot, down):
        scroll = {"type": "scroll", "x": round(spot[0]), "y": round(spot[1]), "deltaX": 0, "deltaY": down}
        self._act({"type": "wheel", "id": "wheel", "actions": [scroll]})

    def screenshot(self, path):
        path.write_bytes(
            base64.b64decode(self.send("browsingContext.captureScreenshot", context=self.tab)["data"])
        )
