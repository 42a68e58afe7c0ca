"""Drives headless Chromium through its DevTools pipe, with real keys, reloads and window sizes.

As a program, `browser.py PAGE SCRIPT` runs the script in the page. The script calls expect(actual,
expected). A mismatch, or any error in the page, is a failure.
"""

import base64
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--remote-debugging-pipe",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
HELPERS = """
const problems = [];
addEventListener("error", (event) => problems.push(event.message ?? "a resource failed"), true);
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const named = (selector, text) => all(selector).find((node) => node.textContent === text);
function expect(actual, expected) {
  const [found, wanted] = [actual, expected].map((value) => JSON.stringify(value));
  if (found !== wanted) problems.push(`${found} is not ${wanted}`);
}
"""
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}


class Browser:
    def __init__(self) -> None:
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # Chromium reads from descriptor 3, and writes to 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", "chromium", *FLAGS, f"--user-data-dir={self.profile.name}"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.received, self.count = b"", 0
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        self.call("Page.enable")
        self.call("Page.addScriptToEvaluateOnNewDocument", source=HELPERS)
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 800)

    def __enter__(self) -> "Browser":
        return self

    def __exit__(self, *_: object) -> None:
        self.session = {}
        self.send("Browser.close", {})
        self.process.wait()
        self.profile.cleanup()

    def send(self, method: str, parameters: dict[str, Any]) -> None:
        assert self.process.stdin
        self.count += 1
        self.process.stdin.write(json.dumps({"id": self.count, "method": method, "params": parameters, **self.session}).encode() + b"\0")

    def wait_for(self, key: str, value: object) -> Any:
        assert self.process.stdout
        while True:
            while b"\0" not in self.received:
                more = self.process.stdout.read(1 << 20)
                assert more, "Chromium has ended"
                self.received += more
            first, self.received = self.received.split(b"\0", 1)
            message = json.loads(first)
            assert "error" not in message, message
            if message.get(key) == value:
                return message

    def call(self, method: str, **parameters: Any) -> Any:
        self.send(method, parameters)
        return self.wait_for("id", self.count)["result"]

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def open(self, page: str, fragment: str = "") -> None:
        """Always loads it afresh, as a copied link does."""
        for url in ("about:blank", Path(page).resolve().as_uri() + fragment):
            self.send("Page.navigate", {"url": url})
            self.wait_for("method", "Page.loadEventFired")

    def evaluate(self, script: str) -> Any:
        """Returns the value of the script's last expression, once that has settled."""
        answer = self.call("Runtime.evaluate", expression=f"{{{script}\n}}", returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer["result"].get("description")
        problems = self.call("Runtime.evaluate", expression="problems", returnByValue=True)["result"]["value"]
        assert not problems, "\n".join(problems)
        return answer["result"].get("value")

    def back(self) -> None:
        self.evaluate('new Promise((done) => { addEventListener("popstate", () => done()); history.back(); })')

    def press(self, *keys: str) -> None:
        for key in keys:
            for kind in ("keyDown", "keyUp"):
                text = "\r" if key == "Enter" else ""
                self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=KEY_CODES[key], text=text)

    def type(self, text: str) -> None:
        self.call("Input.insertText", text=text)

    def photograph(self, path: str) -> None:
        Path(path).write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))


if __name__ == "__main__":
    with Browser() as browser:
        browser.open(sys.argv[1])
        browser.evaluate(Path(sys.argv[2]).read_text() + "\nundefined")
