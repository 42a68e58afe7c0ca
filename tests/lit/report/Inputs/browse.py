"""browse.py PAGE SCRIPT: runs the script in a copy of the page, in headless Chromium.

The script calls expect(actual, expected). A mismatch, or any error in the page, is a failure.
"""

import html
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
BEFORE = b"""<script>
const problems = [];
addEventListener("error", (event) => problems.push(event.message ?? "a resource failed"), true);
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const named = (selector, text) => all(selector).find((node) => node.textContent === text);
function expect(actual, expected) {
  const [found, wanted] = [actual, expected].map((value) => JSON.stringify(value));
  if (found !== wanted) problems.push(`${found} is not ${wanted}`);
}
</script>"""
AFTER = b"""<script>
document.documentElement.innerHTML = "<pre id=verdict></pre>";
document.getElementById("verdict").textContent = problems.join("\\n") || "passed";
</script>"""


def main(page: str, script: str) -> None:
    probe = b"<script>{" + Path(script).read_bytes() + b"}</script>"
    contents = Path(page).read_bytes().replace(b"</head>", BEFORE + b"</head>", 1)
    copy = Path(f"probed-{page}").resolve()
    copy.write_bytes(contents + probe + AFTER)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = ["chromium", *FLAGS, f"--user-data-dir={profile}", "--dump-dom", copy.as_uri()]
        document = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    verdict = re.search('<pre id="verdict">(.*?)</pre>', document, re.DOTALL)
    if not verdict or verdict[1] != "passed":
        sys.exit(html.unescape(verdict[1]) if verdict else "the script did not run")


if __name__ == "__main__":
    main(*sys.argv[1:])
