"""A real `morag serve` on a free loopback port, and the clients that talk to it."""

import json
import os
import re
import signal
import subprocess
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import requests
from pyiceberg.catalog import Catalog, load_catalog

CHECKOUT = Path(__file__).resolve().parents[2]
ADMIN_TOKEN = "admin-token-of-the-tests"
PASSWORD = "a long password"
REPO = "/morag/v1/repos/default"


def binary() -> str:
    return os.environ.get("MORAG_BIN") or f"{os.environ['CARGO_TARGET_DIR']}/debug/morag"


def environment(extra: Mapping[str, str]) -> dict[str, str]:
    """Leaves out the developer's own Morag settings, which could name a real server."""
    keep = {k: v for k, v in os.environ.items() if not k.startswith("MORAG_") or "CACHE" in k}
    return {**keep, **extra}


def run_morag(
    *args: str, cwd: Path, env: Mapping[str, str] | None = None, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [binary(), *args],
        cwd=cwd,
        env=environment(env or {}),
        input=stdin,
        capture_output=True,
        text=True,
        timeout=60,
    )


def new_postgres_database() -> str:
    server = os.environ["MORAG_TEST_POSTGRES_URL"]
    name = f"e2e_{uuid.uuid4().hex}"
    subprocess.run(["psql", server, "--quiet", "-c", f"CREATE DATABASE {name}"], check=True)
    return f"{server.rsplit('/', 1)[0]}/{name}"


class Server:
    def __init__(self, folder: Path, *args: str, env: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self.args = args
        self.env = {"MORAG_ADMIN_TOKEN": ADMIN_TOKEN, "MORAG_LISTEN": "127.0.0.1:0", **(env or {})}
        self.url = ""
        self.banner = ""
        self.process: subprocess.Popen[bytes] | None = None

    def start(self, command: Sequence[str] | None = None, patience: float = 60) -> "Server":
        """Starts it, or starts it again on the same port and data."""
        output = self.folder / "stdout.txt"
        with output.open("wb") as stdout, (self.folder / "stderr.txt").open("ab") as stderr:
            self.process = subprocess.Popen(
                command or [binary(), "serve", *self.args],
                cwd=self.folder,
                env=environment(self.env),
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        deadline = time.monotonic() + patience
        while not re.search(r"(code=\w+|do everything\.|recover`\.)\n", output.read_text()):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop(signal.SIGKILL)
                raise RuntimeError(f"Morag did not start:\n{self.log}")
            time.sleep(0.02)
        self.banner = output.read_text()
        self.url = re.findall(r"serving at (\S+)", self.banner)[0]
        self.env["MORAG_LISTEN"] = self.url.removeprefix("http://")
        return self

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        assert self.process is not None
        if self.process.poll() is None:
            os.killpg(self.process.pid, how)
        return self.process.wait(timeout=30)

    def crash_and_restart(self) -> None:
        self.stop(signal.SIGKILL)
        self.start()

    @property
    def log(self) -> str:
        return (self.folder / "stderr.txt").read_text()

    @property
    def warehouse(self) -> str:
        return str(re.findall(r"Warehouse +(.+)", self.banner)[0])

    @property
    def sign_in_link(self) -> str:
        return str(re.findall(r"\S+/sign-in\?code=\w+", self.banner)[0])

    def http(
        self, method: str, path: str, token: str | None = ADMIN_TOKEN, **options: Any
    ) -> requests.Response:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        headers.update(options.pop("headers", {}))
        return requests.request(
            method, self.url + path, headers=headers, timeout=60, allow_redirects=False, **options
        )

    def cli(
        self, *args: str, token: str = ADMIN_TOKEN, stdin: str = ""
    ) -> subprocess.CompletedProcess[str]:
        return run_morag(
            *args, cwd=self.folder, env={"MORAG_URL": self.url, "MORAG_TOKEN": token}, stdin=stdin
        )

    def ask(self, *args: str, token: str = ADMIN_TOKEN) -> Any:
        """Runs a command that must succeed, and returns its JSON."""
        done = self.cli(*args, "--json", token=token)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def token(self, name: str, *grants: str) -> str:
        return str(self.ask("token", "create", name, "--grant", *grants)["secret"])

    def user(self, name: str, *grants: str) -> str:
        """Creates a user with these rules, and returns the secret of a session."""
        self.http(
            "POST", "/morag/v1/accounts", json={"name": name, "kind": "user", "password": PASSWORD}
        )
        if grants:
            self.ask("rule", "allow", name, *grants)
        answer = self.http(
            "POST", "/morag/v1/session", None, json={"user": name, "secret": PASSWORD}
        )
        return str(answer.cookies["morag_session"])

    def head(self, ref: str) -> str:
        return str(self.http("GET", f"{REPO}/refs/{ref}").json()["head"])

    def subjects(self, ref: str) -> list[str]:
        return [commit["meta"]["message"].splitlines()[0] for commit in self.ask("log", ref)]

    def iceberg(self, ref: str = "main", token: str = ADMIN_TOKEN, **more: str) -> Catalog:
        return load_catalog(
            "morag", type="rest", uri=f"{self.url}/iceberg/{ref}", token=token, **more
        )
