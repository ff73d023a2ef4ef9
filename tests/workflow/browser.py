"""Headless Chromium, driven through its DevTools pipe."""

import base64
import json
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

FLAGS = (
    "--headless --no-sandbox --remote-debugging-pipe --use-angle=swiftshader "
    "--enable-unsafe-swiftshader --disable-background-networking --disable-component-update "
    "--no-first-run --disable-dev-shm-usage --hide-scrollbars"
)

KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "ArrowRight": 39, "ArrowDown": 40}


class Page:
    def __init__(self, process, downloads: Path):
        self.downloads = downloads
        self.process, self.unread, self.events, self.session = process, b"", [], {}
        self.call("Browser.setDownloadBehavior", behavior="allow", downloadPath=str(downloads))
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def _next(self):
        while b"\0" not in self.unread:
            chunk = self.process.stdout.read1()
            assert chunk, "the browser has quit"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (message := self._next()):
            pass
        assert "error" not in message, message
        return message["result"]

    def resize(self, width, height):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)

    def open(self, path: Path, width=1000, height=700):
        self.resize(width, height)
        self.events.clear()
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.heard("Page.loadEventFired"):
            self._next()

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def run(self, script):
        """The value that the body of an async function returns."""
        expression = f"(async () => {{ {script} }})()"
        answer = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def settle(self):
        """Wait until the viewer has drawn all that was asked of it."""
        self.run(
            """await started;
            (await drawn).plugin.canvas3d.commit(true);
            for (let frames = 0; frames < 4; frames++) await new Promise(requestAnimationFrame);"""
        )

    def text(self, selector):
        return self.run(f"return document.querySelector({selector!r}).innerText")

    def shown(self, selector):
        """The text of each such element that is displayed."""
        return self.run(
            f"""return [...document.querySelectorAll({selector!r})]
            .filter((each) => each.checkVisibility()).map((each) => each.innerText)"""
        )

    def in_sight(self, selector):
        """Whether its middle is in the window, with nothing over it."""
        return self.run(
            f"""const element = document.querySelector({selector!r});
            const {{ x, y, width, height }} = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));"""
        )

    def click(self, selector):
        """With the mouse, after scrolling there if need be."""
        self.click_at(*self.run(
            f"""const element = document.querySelector({selector!r});
            element.scrollIntoView({{ block: "nearest" }});
            const {{ x, y, width, height }} = element.getBoundingClientRect();
            return [x + width / 2, y + height / 2];"""
        ))  # fmt: skip

    def click_at(self, x, y):
        self.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
        left = {"x": x, "y": y, "button": "left", "clickCount": 1}
        self.call("Input.dispatchMouseEvent", type="mousePressed", buttons=1, **left)
        self.call("Input.dispatchMouseEvent", type="mouseReleased", **left)

    def press(self, *keys):
        for key in keys:
            fields = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key]}
            text = "\r" if key == "Enter" else ""
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **fields)
            self.call("Input.dispatchKeyEvent", type="keyUp", **fields)

    def save(self, selector, name) -> bytes:
        """The file that a click downloads."""
        self.click(selector)
        for _ in range(2400):
            if (path := self.downloads / name).is_file() and path.stat().st_size:
                return path.read_bytes()
            time.sleep(0.05)
        raise AssertionError(f"{name} was not saved")

    def errors(self):
        logged = [
            each for each in self.heard("Log.entryAdded") if each["entry"]["level"] == "error"
        ]
        said = [each for each in self.heard("Runtime.consoleAPICalled") if each["type"] == "error"]
        return [*self.heard("Runtime.exceptionThrown"), *logged, *said]

    def pdf(self) -> bytes:
        """On A4, with the print dialogue's defaults, which leave out backgrounds."""
        answer = self.call("Page.printToPDF", paperWidth=8.27, paperHeight=11.69)
        return base64.b64decode(answer["data"])

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


@contextmanager
def chromium():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed; .ci/install-tools does that")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # The browser listens on descriptors 3 and 4.
        script = f'exec "$0" {FLAGS} --user-data-dir="$1" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        command = ["sh", "-c", script, shutil.which("chromium"), profile]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                yield Page(process, Path(profile, "downloads"))
            finally:
                process.terminate()
