"""Headless Chromium, driven through its debugging pipe."""

import base64
import fcntl
import json
import os
import select
import shutil
import subprocess
from contextlib import contextmanager
from tempfile import TemporaryDirectory

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
)
PATIENCE = 120
_SETTLED = """new Promise(done =>
    requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(done))))"""


def find_chromium():
    names = [os.environ.get("PARIBUS_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    """A tab in a browser with a new, empty profile."""
    (commands, to_browser), (from_browser, answers) = os.pipe(), os.pipe()

    def connect():  # it reads descriptor 3, and writes to 4
        copies = [fcntl.fcntl(each, fcntl.F_DUPFD_CLOEXEC, 5) for each in (commands, answers)]
        for number, copy in enumerate(copies, 3):
            os.dup2(copy, number)

    with TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [find_chromium(), *FLAGS, "--remote-debugging-pipe", f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            command.append("--no-sandbox")  # it does not start as root otherwise
        options = {"preexec_fn": connect, "close_fds": False, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*command, "about:blank"], **options) as process:
            os.close(commands), os.close(answers)
            try:
                yield Tab(to_browser, from_browser)
            finally:
                process.terminate()
                os.close(to_browser), os.close(from_browser)


class Tab:
    def __init__(self, to_browser, from_browser):
        self._out, self._in, self._unread = to_browser, from_browser, b""
        self._count, self._session, self.events = 0, {}, []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def call(self, method, **params):
        self._count += 1
        message = {"id": self._count, "method": method, "params": params, **self._session}
        os.write(self._out, json.dumps(message).encode() + b"\0")
        answer = self._wait(lambda each: each.get("id") == self._count)
        assert "error" not in answer, answer
        return answer["result"]

    def _wait(self, is_wanted):
        while True:
            while b"\0" not in self._unread:
                is_ready = select.select([self._in], [], [], PATIENCE)[0]
                more = os.read(self._in, 2**20) if is_ready else b""
                assert more, "Chromium does not answer"
                self._unread += more
            text, _, self._unread = self._unread.partition(b"\0")
            self.events.append(json.loads(text))
            if is_wanted(self.events[-1]):
                return self.events[-1]

    def open(self, path, address="", *, width=1280, height=900, theme="light"):
        """Load a file afresh; `address` is what follows its name."""
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        scheme = {"name": "prefers-color-scheme", "value": theme}
        self.call("Emulation.setEmulatedMedia", features=[scheme])
        self.events.clear()
        self.call("Page.navigate", url=f"{path.as_uri()}?{self._count}{address}")
        if not self._seen("Page.loadEventFired"):
            self._wait(lambda each: each.get("method") == "Page.loadEventFired")
        self.run(_SETTLED)

    def run(self, script):
        """The value of an expression, in which `$` and `$$` find elements."""
        options = {"awaitPromise": True, "returnByValue": True, "includeCommandLineAPI": True}
        found = self.call("Runtime.evaluate", expression=script, **options)
        assert "exceptionDetails" not in found, found
        return found["result"].get("value")

    def act(self, script):
        """Run it, and wait until the page has drawn what follows from it."""
        self.run(f"{script}; {_SETTLED}")

    def press(self, key, code=0, text=""):
        self.call(
            "Input.dispatchKeyEvent", type="keyDown", key=key, windowsVirtualKeyCode=code, text=text
        )
        self.call("Input.dispatchKeyEvent", type="keyUp", key=key, windowsVirtualKeyCode=code)
        self.run(_SETTLED)

    def search(self, kind, text):
        self.run(f"$('[data-finds={kind}] input').select()")
        self.call("Input.insertText", text=text)
        self.press("Enter", 13, "\r")

    def screenshot(self):
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])

    def pdf(self):
        return base64.b64decode(
            self.call("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)["data"]
        )

    @property
    def requests(self):
        return [each["request"]["url"] for each in self._seen("Network.requestWillBeSent")]

    @property
    def complaints(self):
        """Errors, warnings and broken security rules since the page was opened."""
        kinds = "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded"
        return [each for kind in kinds for each in self._seen(kind)]

    def _seen(self, method):
        return [each["params"] for each in self.events if each.get("method") == method]
