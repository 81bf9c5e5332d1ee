"""Long histories, made quickly by way of the import routes."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from harness.server import REPO, Server

EMPTY = hashlib.sha256(b"empty").hexdigest()
START = datetime(2024, 1, 1, tzinfo=UTC)
Json = dict[str, Any]


def namespace(name: str, **properties: str) -> Json:
    return {
        "key": name,
        "content": {"id": name, "payload": {"namespace": {"properties": properties}}},
    }


def table(name: str, version: int = 0) -> Json:
    """Only a pointer: there is no such file."""
    pointer = {
        "metadata_location": f"none://{name}/{version}",
        "schema_id": 0,
        "spec_id": 0,
        "sort_order_id": 0,
    }
    return {"key": name, "content": {"id": name, "payload": {"table": pointer}}}


class History:
    """Commit number n, from 1, has the message `Commit n` and comes n steps after START."""

    def __init__(self, server: Server, step: timedelta = timedelta(hours=1)) -> None:
        self.server, self.step, self.count = server, step, 0
        self.heads: dict[str, str] = {}
        self.pending: list[Json] = []

    def fork(self, branch: str, source: str = "main") -> None:
        self.heads[branch] = self.heads[source]

    def commit(
        self, branch: str, writes: Sequence[Json] = (), merged: str = "", author: str = "job"
    ) -> None:
        self.count += 1
        own = hashlib.sha256(str(self.count).encode()).hexdigest()
        message = f"Merge {merged} into {branch}" if merged else f"Commit {self.count}"
        self.pending.append(
            {
                "hash": own,
                "parent": self.heads.get(branch, EMPTY),
                "merged": self.heads.get(merged),
                "time": (START + self.count * self.step).isoformat(),
                "meta": {
                    "message": message,
                    "committer": author,
                    "authors": [],
                    "signed_off_by": [],
                    "properties": {},
                },
                "writes": writes or [namespace("n", version=str(self.count))],
            }
        )
        self.heads[branch] = own
        if len(self.pending) == 2000:
            self._send()

    def publish(self, branches: Mapping[str, str] | None = None) -> None:
        """Names all heads, or else `main` and these branches, each at the head that it names."""
        self._send()
        named = (
            {"main": "main", **branches}
            if branches is not None
            else {name: name for name in self.heads}
        )
        refs = [
            {"name": name, "kind": "branch", "head": self.heads[at]} for name, at in named.items()
        ]
        self._post("refs", {"refs": refs})

    def _send(self) -> None:
        self._post("commits", self.pending)
        self.pending = []

    def _post(self, what: str, body: Any) -> None:
        answer = self.server.http("POST", f"{REPO}/import/{what}", json=body)
        assert answer.ok, answer.text
