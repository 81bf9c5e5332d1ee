"""Whatever arrives, the answer is a clear refusal and nothing changes."""

import copy
import json
import random
import time

from harness import tables
from harness.server import REPO

TABLES = "/iceberg/v1/main/namespaces/a/tables"
JSON = {"content-type": "application/json"}


def test_refusals_name_the_cause(server):
    tables.create(server.iceberg(), "a.t")
    before = server.ask("reflog", "main"), server.ask("branch", "list")
    merge = '{"source": "main", "into": "main", %s}'

    for method, path, body, status, cause in [
        ("POST", f"{REPO}/refs", '{"name": ', 400, "EOF while parsing"),
        ("POST", f"{REPO}/refs", '{"name": "a b", "kind": "branch"}', 400, "not a valid ref name"),
        ("POST", f"{REPO}/refs", '{"name": "x"}', 400, "missing field `kind`"),
        ("POST", f"{REPO}/merge", merge % '"dryRun": true', 400, "unknown field `dryRun`"),
        ("POST", f"{REPO}/merge", merge % '"message": " "', 400, "must not be blank"),
        ("POST", f"{REPO}/tokens", '{"name": "t", "grants": []}', 400, "1 to 100 grants"),
        ("POST", f"{REPO}/refs", " " * (17 << 20), 400, "larger than 16 MiB"),
        ("GET", f"{REPO}/log?ref=nope", None, 404, "no branch or tag named nope"),
        ("GET", f"{REPO}/log?branch=dev", None, 400, "unknown field `branch`"),
        ("GET", f"{REPO}/log?limit=0", None, 400, "from 1 to 2000"),
        ("GET", f"{REPO}/table?key=a.%00", None, 400, "control characters"),
        ("GET", f"{REPO}/table?key=a", None, 404, "Table does not exist: a"),
        ("GET", f"{REPO}/refs/%FF", None, 400, "UTF-8"),
        ("GET", "/morag/v1/repos/No!/log", None, 400, "not a valid repository name"),
        ("PUT", f"{REPO}/refs", "{}", 404, "there is no PUT"),
        ("GET", "/morag/v2/repos", None, 404, "there is nothing at"),
        ("POST", TABLES, "[", 400, "Failed to"),
        ("POST", TABLES, '{"name": "x"}', 400, "missing field `schema`"),
        ("POST", f"{TABLES}/t", '{"requirements": [], "updates": [{"action": "x"}]}', 400, "`x`"),
        ("POST", f"{TABLES}/no", '{"requirements": [], "updates": []}', 404, "not exist: a.no"),
        ("POST", "/iceberg/v1/main/namespaces", '{"namespace": []}', 400, "may be empty"),
        ("POST", "/iceberg/v1/main/namespaces", '{"namespace": ["a", "t", "x"]}', 409, "same name"),
        ("GET", "/iceberg/v1/main/namespaces/%FF", None, 400, "not UTF-8"),
        ("GET", "/iceberg/v1/main/namespaces/a/functions", None, 404, "does not serve"),
        ("GET", "/iceberg/main", None, 404, "not an Iceberg REST path"),
    ]:
        response = server.http(method, path, data=body, headers=JSON)
        problem = response.json()["error"] if path.startswith("/iceberg") else response.json()
        assert response.status_code == status, (path, problem)
        assert cause in problem["message"], (path, problem)
    assert (server.ask("reflog", "main"), server.ask("branch", "list")) == before


def column(number, kind):
    return {"id": number, "name": f"c{number}", "required": False, "type": kind}


SCHEMA = {
    "type": "struct",
    "schema-id": 0,
    "identifier-field-ids": [],
    "fields": [
        {**column(1, "long"), "write-default": 1},
        column(2, "timestamp"),
        column(3, {"type": "list", "element-id": 5, "element": "int", "element-required": True}),
        {**column(4, "decimal(9, 2)"), "write-default": "1.50"},
    ],
}
SPEC = {
    "spec-id": 0,
    "fields": [{"source-id": 2, "field-id": 1000, "name": "d", "transform": "day"}],
}
SORT_FIELD = {"source-id": 1, "transform": "bucket[4]", "direction": "asc"}
ORDER = {"order-id": 1, "fields": [{**SORT_FIELD, "null-order": "nulls-first"}]}
ODD_VALUES = [
    *[None, True, [], {}, 0, -1, 1.5, 2**31 - 1, -(2**31), 2**63 - 1, -(2**63), 2**64 - 1],
    *["", "é", "\0", "c1", "main", "decimal(99, 99)", "decimal(0, 0)", "decimal(é", "fixed[-1]"],
    *["fixed[4]", "uuid", "binary", "date", "variant", "bucket[0]", "truncate[0]", "void", "hour"],
]


def create_request(name):
    parts = {"schema": SCHEMA, "partition-spec": SPEC, "write-order": ORDER}
    return {"name": name, "properties": {"format-version": "3"}, **parts}


def commit_request():
    snapshot = {"snapshot-id": 1, "sequence-number": 1, "schema-id": 0, "manifest-list": "m"}
    snapshot |= {"timestamp-ms": int(time.time() * 1000), "first-row-id": 0, "added-rows": 1}
    snapshot["summary"] = {"operation": "append", "added-records": "1"}
    wider = {**SCHEMA, "fields": [*SCHEMA["fields"], column(6, "string")]}
    updates = [
        {"action": "add-schema", "schema": wider},
        {"action": "set-current-schema", "schema-id": -1},
        {"action": "add-spec", "spec": SPEC},
        {"action": "set-default-spec", "spec-id": -1},
        {"action": "add-sort-order", "sort-order": ORDER},
        {"action": "set-default-sort-order", "sort-order-id": -1},
        {"action": "add-snapshot", "snapshot": snapshot},
        {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": 1},
        {"action": "remove-snapshots", "snapshot-ids": [7]},
    ]
    return {"requirements": [], "updates": updates}


def places(value):
    keys = (
        value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    )
    for key in keys:
        yield value, key
        yield from places(value[key])


def mutated(request, rng):
    request = copy.deepcopy(request)
    for _ in range(rng.choice([1, 1, 2])):
        container, key = rng.choice(list(places(request)))
        alike = [odd for odd in ODD_VALUES if type(odd) is type(container[key])]
        container[key] = copy.deepcopy(
            rng.choice(alike if rng.random() < 0.8 and alike else ODD_VALUES)
        )
    return request


def test_mutated_metadata_is_stored_readably_or_refused(server):
    server.iceberg().create_namespace("a")
    rng = random.Random(1)
    statuses = []

    for number in range(400):
        name = f"t{number}"
        created = server.http("POST", TABLES, json=mutated(create_request(name), rng))
        server.http("POST", TABLES, json=create_request(name))
        body = mutated(commit_request(), rng)
        committed = server.http("POST", f"{TABLES}/{name}", json=body)
        shown = server.http("GET", f"{REPO}/table?key=a.{name}")
        assert created.status_code in (200, 400, 409), created.request.body
        assert committed.status_code in (200, 400, 409), json.dumps(body)
        assert shown.status_code == 200
        statuses += [created.status_code, committed.status_code]
    assert statuses.count(200) > 100 and statuses.count(400) > 100


def test_deep_nesting_is_stored_or_refused(server):
    server.iceberg().create_namespace("a")
    statuses = []
    for depth in (10, 39, 41, 100):
        kind = "int"
        for number in range(1, depth + 1):
            kind = {"type": "struct", "fields": [column(number, kind)]}
        created = server.http("POST", TABLES, json={"name": f"t{depth}", "schema": kind})
        statuses.append(created.status_code)
    assert (statuses[0], statuses[-1]) == (200, 400)
    assert set(statuses) == {200, 400}
