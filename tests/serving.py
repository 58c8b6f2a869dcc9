"""A real server in a process of its own, and a small client for it."""

import json
import os
import re
import secrets
import subprocess
import sys
import time
from base64 import b64encode
from http.client import HTTPConnection

import oddsmith


def settings(name, **changes):
    return oddsmith.load(name, **changes).settings()


def uploaded(data, name="ours.toml"):
    return {"file": {"name": name, "data": b64encode(data).decode()}}


class Client:
    """What tests ask for, of anything that has `request`."""

    def ask(self, path, body=None):
        status, answer = self.request(f"api/{path}", body)
        assert status == 200, answer
        return answer

    def new_game(self, rules, players=("North", "South"), **more):
        players = [each if isinstance(each, dict) else {"name": each} for each in players]
        return self.ask(
            "games", {"id": secrets.token_hex(8), "rules": rules, "players": players, **more}
        )

    def step(self, game, *steps):
        for step in steps:
            asked = {"revision": game["revision"], "step": step}
            game = self.ask(f"games/{game['id']}/steps", asked)
        return game

    def advice(self, game):
        return self.ask(f"games/{game['id']}/advice")

    def log(self, game):
        return self.ask(f"games/{game['id']}/history")["log"]

    def solved(self, game):
        """Return a game once nothing is being worked out for it."""
        while any(job["state"] == "working" for job in game["jobs"]):
            time.sleep(0.1)
            game = self.ask(f"games/{game['id']}/resume", {})
        return game


class Server(Client):
    def __init__(self, folder, *options, stand_ins=""):
        """`stand_ins` is Python that the server's process runs first."""
        self.folder, self.port, self._options = folder, 0, options
        self._program = f"{stand_ins}\nfrom oddsmith.__main__ import main\nmain()"
        self.start()

    def start(self):
        """Start it, on the same port if it has run before."""
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-c",
                self._program,
                "serve",
                "--port",
                str(self.port),
                *self._options,
            ],
            env=os.environ | {"ODDSMITH_DATA": str(self.folder)},
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.printed = ""
        for line in self._process.stdout:
            self.printed += line
            if "Ctrl-C" in line:
                break
        self.url, port, self.prefix = re.search(
            r"(http://127.0.0.1:(\d+)(\S+))", self.printed
        ).groups()
        self.port = int(port)

    def stop(self, signal):
        """Send a signal, and return the exit status."""
        self._process.send_signal(signal)
        return self._process.wait(60)

    def kill(self):
        self._process.kill()
        self._process.communicate()

    def request(self, path, body=None, **headers):
        """Return the status and the answer, which is parsed if it is JSON."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {"content-type": "application/json"} | {
            k.replace("_", "-"): v for k, v in headers.items()
        }
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        address = path if path.startswith("/") else self.prefix + path
        try:
            connection.request("GET" if body is None else "POST", address, data, headers)
            response = connection.getresponse()
            answer = response.read()
        finally:
            connection.close()
        is_json = response.getheader("content-type") == "application/json"
        return response.status, json.loads(answer) if is_json else answer
