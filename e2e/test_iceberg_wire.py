"""Parts of Iceberg REST that only some clients use, on the wire."""

import json
import sqlite3
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from pyiceberg import exceptions

from harness import tables

MAIN = "/iceberg/v1/main"
TABLES = f"{MAIN}/namespaces/a/tables"
SCHEMA = {"type": "struct", "fields": [{"id": 1, "name": "id", "type": "long", "required": False}]}


def first_append():
    snapshot = {"snapshot-id": 1, "sequence-number": 1, "manifest-list": "list.avro"}
    snapshot |= {"timestamp-ms": int(time.time() * 1000), "summary": {"operation": "append"}}
    return {
        "requirements": [{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": None}],
        "updates": [
            {"action": "add-snapshot", "snapshot": snapshot},
            {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch", "snapshot-id": 1},
        ],
    }


def view_request(name):
    sql = {"type": "sql", "dialect": "spark", "sql": "SELECT 1"}
    version = {"version-id": 1, "timestamp-ms": 1, "schema-id": 0, "summary": {}}
    version |= {"default-namespace": ["a"], "representations": [sql]}
    return {"name": name, "schema": SCHEMA, "view-version": version, "properties": {}}


def test_every_listed_endpoint_is_served(server):
    endpoints = server.http("GET", "/iceberg/v1/config").json()["endpoints"]
    assert len(endpoints) == 27
    for endpoint in endpoints:
        method, path = endpoint.format(prefix="main", namespace="a", table="t", view="v").split()
        response = server.http(method, f"/iceberg{path}", json={})
        assert response.status_code < 500 and "does not serve" not in response.text, endpoint


def test_pages_come_only_when_asked_for_and_miss_nothing(server):
    catalog = server.iceberg()
    for name in ("a.b", "a.d", "a.é", "a.h", "a.c.nested"):
        tables.create(catalog, name)

    def page(**params):
        found = server.http("GET", TABLES, params=params).json()
        return [entry["name"] for entry in found["identifiers"]], found["next-page-token"]

    assert page() == page(pageSize=1) == page(pageToken="") == (["b", "d", "h", "é"], None)
    names, token = page(pageToken="", pageSize=2)
    catalog.drop_table("a.d")
    assert (names, page(pageToken=token, pageSize=2)) == (["b", "d"], (["h", "é"], None))
    for bad in ({"pageToken": "x"}, {"pageToken": "", "pageSize": 0}):
        assert server.http("GET", TABLES, params=bad).status_code == 400


def test_etags_and_referenced_snapshots(server):
    tables.create(server.iceberg(), "a.t", 1)
    tables.append(server.iceberg(), "a.t", 2)

    def load(snapshots, etag=""):
        path = f"{TABLES}/t?snapshots={snapshots}"
        return server.http("GET", path, headers={"If-None-Match": etag})

    whole, refs = load("all"), load("refs")
    assert [len(r.json()["metadata"]["snapshots"]) for r in (whole, refs)] == [2, 1]
    assert load("all", f'"other", W/{whole.headers["ETag"]}').status_code == 304
    assert load("all", refs.headers["ETag"]).status_code == 200
    assert load("some").status_code == 400

    update = {"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "v"}}]}
    committed = server.http("POST", f"{TABLES}/t", json=update)
    assert load("all", whole.headers["ETag"]).status_code == 200
    assert load("all", committed.headers["ETag"]).status_code == 304


def test_a_request_with_an_idempotency_key_takes_effect_once(server_on_each_database):
    server = server_on_each_database
    server.iceberg().create_namespace("a")
    create, drop, refused = (str(uuid.uuid4()) for _ in range(3))

    def send(key, method="POST", path=TABLES, name="t"):
        body = {"name": name, "schema": SCHEMA}
        return server.http(method, path, json=body, headers={"Idempotency-Key": key})

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(send, [create] * 8))
    assert len({answer.json()["metadata-location"] for answer in answers}) == 1
    assert "another request" in send(create, name="u").text
    assert "must be a UUID" in send("1").text
    assert send(refused).status_code == 409
    assert send(drop, "DELETE", f"{TABLES}/t").status_code == 204
    server.crash_and_restart()

    assert send(drop, "DELETE", f"{TABLES}/t").status_code == 204
    assert send(refused).status_code == 409
    assert send(create).json()["error"]["type"] == "CommitStateUnknownException"
    assert server.subjects("main") == ["Drop table a.t", "Create table a.t", "Create namespace a"]


def test_a_repeat_of_a_request_whose_server_died_is_told_that_it_may_have_landed(server):
    headers = {"Idempotency-Key": str(uuid.uuid4())}

    def send():
        return server.http("POST", f"{MAIN}/namespaces", json={"namespace": ["a"]}, headers=headers)

    assert send().status_code == 200
    with closing(sqlite3.connect(server.folder / "morag-data/morag.db")) as database, database:
        database.execute("UPDATE idempotency_keys SET outcome = NULL")

    assert send().json()["error"]["type"] == "CommitStateUnknownException"


def test_a_repeated_commit_is_never_told_to_delete_its_files(server):
    tables.create(server.iceberg(), "a.t")
    append, other = first_append(), first_append()
    other["updates"][0]["snapshot"]["manifest-list"] = "another.avro"

    statuses = [
        server.http("POST", f"{TABLES}/t", json=b).status_code for b in (append, append, other)
    ]

    assert statuses == [200, 200, 409]
    assert len(server.subjects("main")) == 3


def test_a_staged_create_that_races_with_itself_succeeds_twice(server):
    server.iceberg().create_namespace("a")
    token = server.token("writer", "writer:main")
    first = [{"action": "add-schema", "schema": SCHEMA}]
    first += [{"action": "set-location", "location": f"{server.warehouse}/staged"}]
    body = {
        "requirements": [{"type": "assert-create"}],
        "updates": first + first_append()["updates"],
    }

    def commit(_):
        return server.http("POST", f"{TABLES}/t", token, json=body).status_code

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(commit, range(4))) == [200] * 4
    body["updates"].append({"action": "set-properties", "updates": {"new": "x"}})
    assert commit(0) == 500


def test_a_view_is_one_view_in_both_protocols(server_on_each_storage):
    server = server_on_each_storage
    catalog = server.iceberg()
    catalog.create_namespace("a")
    created = server.http("POST", f"{MAIN}/namespaces/a/views", json=view_request("v")).json()

    content = server.http("GET", "/api/v2/trees/main/contents/a.v").json()["content"]
    assert (content["type"], content["metadataLocation"]) == (
        "ICEBERG_VIEW",
        created["metadata-location"],
    )
    assert (catalog.list_views("a"), catalog.list_tables("a")) == ([("a", "v")], [])
    with pytest.raises(exceptions.BadRequestError, match="of a view, not of a table"):
        catalog.register_table("a.t", created["metadata-location"])
    catalog.drop_view("a.v")
    assert not catalog.view_exists("a.v")


def test_a_writer_registers_what_they_dropped_and_nothing_hidden(server_on_each_storage):
    server = server_on_each_storage
    tables.create(server.iceberg(), "hr.pay", 100)
    hidden = server.iceberg().load_table("hr.pay").metadata_location
    catalog = server.iceberg(token=server.token("sales", "writer:main:sales.*"))
    tables.create(catalog, "sales.t", 1)
    first = catalog.load_table("sales.t").metadata_location
    tables.append(catalog, "sales.t", 2)

    last = server.http("POST", f"{MAIN}/namespaces/sales/tables/t/unregister").json()
    catalog.register_table("sales.back", last["metadata-location"])
    assert tables.read(catalog, "sales.back") == [1, 2]
    restored = catalog.register_table("sales.back", first, overwrite=True)
    assert (tables.read(catalog, "sales.back"), restored.metadata.last_sequence_number) == ([1], 2)

    server.iceberg().drop_table("hr.pay")
    for location in (hidden, f"{hidden}.absent", first, "/etc/passwd", "s3://other/t/1.json"):
        with pytest.raises(exceptions.ForbiddenError, match=r"overlaps|outside"):
            catalog.register_table("sales.mine", location)


def test_a_registered_table_loses_nothing_when_it_is_rewritten(server):
    catalog = server.iceberg()
    tables.create(catalog, "a.t", 1)
    path = Path(catalog.load_table("a.t").metadata_location.removeprefix("file://"))
    foreign = json.loads(path.read_text())
    foreign["vendor"] = foreign["snapshots"][0]["vendor"] = {"id": 2**63 - 1}
    foreign["properties"] = {"gc.enabled": "true"}
    path.with_name("foreign.json").write_text(json.dumps(foreign))

    table = catalog.register_table("a.t", str(path.with_name("foreign.json")), overwrite=True)
    assert table.properties["gc.enabled"] == "false"
    tables.append(catalog, "a.t", 2)

    stored = json.loads(Path(catalog.load_table("a.t").metadata_location[7:]).read_text())
    assert stored["vendor"] == stored["snapshots"][0]["vendor"] == foreign["vendor"]


def test_no_property_makes_morag_write_outside_a_tables_locations(server):
    tables.create(server.iceberg(), "a.other")
    catalog = server.iceberg(token=server.token("writer", "writer:main"))
    tables.create(catalog, "a.t")
    before = set(server.folder.rglob("*"))

    for folder in (server.folder / "outside", catalog.load_table("a.other").location()):
        with pytest.raises(exceptions.ForbiddenError):
            change = {"write.metadata.path": str(folder)}
            catalog.load_table("a.t").transaction().set_properties(change).commit_transaction()
    assert set(server.folder.rglob("*")) == before
