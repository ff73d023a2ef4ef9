"""Headless Chromium, driven through its DevTools pipe."""

import base64
import json
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

FLAGS = (
    "--headless --no-sandbox --remote-debugging-pipe --use-angle=swiftshader "
    "--enable-unsafe-swiftshader --disable-background-networking --disable-component-update "
    "--no-first-run --disable-dev-shm-usage --hide-scrollbars"
)


class Page:
    def __init__(self, process):
        self.process, self.unread, self.events, self.session = process, b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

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

    def open(self, path: Path, width=1000, height=700):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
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

    def until(self, condition):
        self.run(
            f"""const {{ plugin }} = await started;
            for (let tries = 0; !({condition}); tries++) {{
              if (tries > 1200) throw new Error("it never came true");
              await new Promise((wake) => setTimeout(wake, 100));
            }}"""
        )

    def screenshot(self) -> bytes:
        return base64.b64decode(self.call("Page.captureScreenshot")["data"])


@contextmanager
def chromium():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # The browser listens on descriptors 3 and 4.
        script = f'exec "$0" {FLAGS} --user-data-dir="$1" 3<&0 4>&1 </dev/null >/dev/null 2>&1'
        command = ["sh", "-c", script, shutil.which("chromium"), profile]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            try:
                yield Page(process)
            finally:
                process.terminate()
