"""Nessie's API, version 2, by plain HTTP: for Morag and for real Nessie alike."""

from typing import Any
from urllib.parse import quote

import requests

Json = dict[str, Any]


def key(name: str) -> Json:
    return {"elements": name.split(".")}


def table(location: str, content_id: str | None = None) -> Json:
    ids = {"snapshotId": -1, "schemaId": 0, "specId": 0, "sortOrderId": 0}
    return {"type": "ICEBERG_TABLE", "id": content_id, "metadataLocation": location, **ids}


def put(name: str, content: Json) -> Json:
    return {"type": "PUT", "key": key(name), "content": content}


def namespace(name: str, **properties: str) -> Json:
    return put(name, {"type": "NAMESPACE", **key(name), "properties": properties})


def delete(name: str) -> Json:
    return {"type": "DELETE", "key": key(name)}


class Nessie:
    def __init__(self, url: str, token: str | None = None) -> None:
        self.url = f"{url}/api/v2"
        self.headers = {"Nessie-Client-Spec": "2"}
        if token:
            self.headers["Authorization"] = f"Bearer {token}"

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> requests.Response:
        """An underscore in a parameter's name stands for a hyphen."""
        params = {name.replace("_", "-"): value for name, value in query.items()}
        return requests.request(
            method, f"{self.url}/{path}", json=body, params=params, headers=self.headers, timeout=60
        )

    def ask(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        response = self.call(method, path, body, **query)
        assert response.status_code == 200, response.text
        return response.json()

    def read(self, ref: str, what: str, **query: Any) -> Any:
        return self.ask("GET", f"trees/{quote(ref, safe='')}/{what}", **query)

    def reference(self, name: str) -> Any:
        return self.ask("GET", f"trees/{quote(name, safe='')}")["reference"]

    def head(self, name: str) -> str:
        return str(self.reference(name)["hash"])

    def at_head(self, name: str) -> str:
        return f"trees/{quote(name, safe='')}@{self.head(name)}"

    def fork(self, name: str, source: str = "main", kind: str = "BRANCH") -> None:
        self.ask("POST", "trees", self.reference(source), name=name, type=kind)

    def content(self, ref: str, name: str) -> Any:
        found = self.read(ref, "contents", key=name)["contents"]
        return found[0]["content"] if found else None

    def locations(self, ref: str) -> dict[str, str | None]:
        entries = self.read(ref, "entries", content="true")["entries"]
        return {
            ".".join(e["name"]["elements"]): e["content"].get("metadataLocation") for e in entries
        }

    def try_commit(self, branch: str, *operations: Json, **meta: Any) -> requests.Response:
        body = {"commitMeta": {"message": "test", **meta}, "operations": operations}
        return self.call("POST", f"{self.at_head(branch)}/history/commit", body)

    def commit(self, branch: str, *operations: Json, **meta: Any) -> str:
        response = self.try_commit(branch, *operations, **meta)
        assert response.status_code == 200, response.text
        return str(response.json()["targetBranch"]["hash"])

    def set(self, branch: str, name: str, location: str, **meta: Any) -> str:
        """Creates the table, or updates it."""
        current = self.content(branch, name)
        return self.commit(branch, put(name, table(location, current and current["id"])), **meta)

    def rename(self, branch: str, old: str, new: str) -> str:
        return self.commit(branch, delete(old), put(new, self.content(branch, old)))

    def merge(self, source: str, target: str = "main", **options: Any) -> requests.Response:
        body = {"fromRefName": source, "fromHash": self.head(source), **options}
        return self.call("POST", f"{self.at_head(target)}/history/merge", body)

    def transplant(self, source: str, hashes: list[str], **options: Any) -> requests.Response:
        body = {"fromRefName": source, "hashesToTransplant": hashes, **options}
        return self.call("POST", f"{self.at_head('main')}/history/transplant", body)
