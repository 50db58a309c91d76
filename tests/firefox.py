"""Firefox as it is installed, driven by Marionette, its own protocol. Playwright drives only its own build."""

import json
import socket
import subprocess
import time

PREFERENCES = {
    "marionette.port": 0,
    "browser.download.folderList": 2,
    "browser.download.always_ask_before_handling_new_types": False,
    "browser.download.alwaysOpenPanel": False,
}
PATIENCE_S = 90
# WebDriver's code for the key.
ENTER = "\ue007"


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline, "Firefox did not get there in time"
        time.sleep(0.1)
    return found


class Firefox:
    def __init__(self, program, folder):
        self.downloads = folder / "downloads"
        self.downloads.mkdir()
        preferences = {**PREFERENCES, "browser.download.dir": str(self.downloads)}
        lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in preferences.items()]
        (folder / "user.js").write_text("\n".join(lines))
        command = [program, "--headless", "--marionette", "--no-remote", "--profile", folder]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.port_file = folder / "MarionetteActivePort"

    def connect(self):
        port = until(lambda: self.port_file.exists() and self.port_file.read_text())
        self.stream = socket.create_connection(("127.0.0.1", int(port)), PATIENCE_S).makefile("rwb")
        self._receive()
        self.send("NewSession")
        self.send("SetWindowRect", width=1440, height=1000)
        self.send("SetTimeouts", implicit=1_000 * PATIENCE_S)

    def close(self):
        with self.process:
            self.process.kill()

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, answer = self._receive()
        assert error is None, error
        return answer and answer.get("value")

    def run(self, script, *arguments):
        return self.send("ExecuteScript", script=script, args=arguments, sandbox=None)

    def _find(self, selector):
        until(lambda: self.run("return document.querySelector(arguments[0])?.checkVisibility()", selector))
        (reference,) = self.send("FindElement", using="css selector", value=selector).values()
        return reference

    def click(self, selector):
        self.send("ElementClick", id=self._find(selector))

    def type(self, selector, text):
        self.send("ElementSendKeys", id=self._find(selector), text=text)

    def replace(self, selector, text):
        self.click(selector)
        self.run("document.querySelector(arguments[0]).select()", selector)
        self.type(selector, text)

    def expect(self, selector, text):
        script = "const found = document.querySelector(arguments[0]); return found?.value ?? found?.innerText ?? ''"
        until(lambda: text in self.run(script, selector))
