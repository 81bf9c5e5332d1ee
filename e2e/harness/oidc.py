"""npm's `oidc-provider`, which a test can restart with other keys."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import requests

from harness.process import free_port, running
from harness.server import CHECKOUT


class Provider:
    def __init__(self, folder: Path, morag_url: str) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.redirect = f"{morag_url}/sign-in/oidc/callback"
        self._running = ExitStack()

    def start(self, *keys: str) -> None:
        """It signs with the first key, and publishes them all."""
        self.stop()
        settings = {"port": self.port, "redirect": self.redirect, "keys": keys}
        (self.folder / "provider.json").write_text(json.dumps(settings))
        command = ["node", str(CHECKOUT / "e2e/oidc/provider.cjs")]
        self._running.enter_context(
            running(command, self.folder, lambda: requests.get(f"{self.url}/jwks", timeout=5).ok)
        )

    def stop(self) -> None:
        self._running.close()

    def knows(self, **claims_by_subject: Any) -> None:
        (self.folder / "people.json").write_text(json.dumps(claims_by_subject))

    def jwt(self, resource: str = "urn:morag") -> str:
        """An access token of the client `spark`."""
        form = {"grant_type": "client_credentials", "resource": resource}
        auth = ("spark", "secret-of-spark")
        answer = requests.post(f"{self.url}/token", form, auth=auth, timeout=30)
        assert answer.ok, answer.text
        return str(answer.json()["access_token"])
