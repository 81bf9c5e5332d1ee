"""Views, which PyIceberg does not write."""

from typing import Any

from harness.server import Server

SCHEMA = {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": False}]}


def write_view(server: Server, branch: str, name: str, sql: str) -> None:
    """Creates it, or gives it a new version."""
    space, own = name.split(".")
    path = f"/iceberg/{branch}/v1/namespaces/{space}/views"
    found = server.http("GET", f"{path}/{own}")
    version: dict[str, Any] = {
        "version-id": found.json()["metadata"]["current-version-id"] + 1 if found.ok else 1,
        "timestamp-ms": 1_790_000_000_000,
        "schema-id": 0,
        "summary": {"engine-name": "spark", "engine-version": "3.5"},
        "default-namespace": [space],
        "representations": [{"type": "sql", "dialect": "spark", "sql": sql}],
    }
    if found.ok:
        updates = [
            {"action": "add-view-version", "view-version": version},
            {"action": "set-current-view-version", "view-version-id": -1},
        ]
        answer = server.http("POST", f"{path}/{own}", json={"requirements": [], "updates": updates})
    else:
        answer = server.http(
            "POST", path, json={"name": own, "schema": SCHEMA, "view-version": version}
        )
    assert answer.ok, answer.text
