"""The Iceberg REST catalog, through PyIceberg and on the wire."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg import exceptions
from pyiceberg.catalog import load_catalog
from pyiceberg.transforms import DayTransform
from pyiceberg.types import StringType

from harness import tables
from harness.server import ADMIN_TOKEN

MAIN = "/iceberg/v1/main"


def set_property(name, value="x"):
    return {"requirements": [], "updates": [{"action": "set-properties", "updates": {name: value}}]}


def metadata_files(server):
    return len(list(server.folder.rglob("*.metadata.json")))


def test_namespaces(server):
    catalog = server.iceberg()
    catalog.create_namespace(("eu west", "sales"), {"owner": "ann", "tier": "gold"})

    assert catalog.list_namespaces() == [("eu west",)]
    assert catalog.list_namespaces(("eu west",)) == [("eu west", "sales")]
    summary = catalog.update_namespace_properties("eu west.sales", {"tier", "no"}, {"owner": "bo"})
    assert (summary.removed, summary.updated, summary.missing) == (["tier"], ["owner"], ["no"])
    assert catalog.load_namespace_properties("eu west.sales") == {"owner": "bo"}
    with pytest.raises(exceptions.NamespaceAlreadyExistsError):
        catalog.create_namespace("eu west")
    with pytest.raises(exceptions.NamespaceNotEmptyError):
        catalog.drop_namespace("eu west")
    with pytest.raises(exceptions.NoSuchNamespaceError):
        catalog.list_tables("absent")

    catalog.drop_namespace("eu west.sales")
    assert not catalog.namespace_exists("eu west.sales")


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_table_keeps_its_whole_history(server_on_each_storage, version):
    server = server_on_each_storage
    catalog = server.iceberg()
    catalog.create_namespace("a")
    schema = pa.schema([("id", pa.int64()), ("at", pa.timestamp("us"))])
    table = catalog.create_table("a.t", schema, properties={"format-version": version})
    with table.update_spec() as spec:
        spec.add_field("at", DayTransform())
    for day in range(1, 6):
        table.append(pa.table({"id": [day], "at": [datetime(2026, 3, day)]}, schema))
    table.delete("id = 2")
    with table.update_schema() as update:
        update.add_column("note", StringType())
    server.crash_and_restart()

    table = catalog.load_table("a.t")
    assert table.format_version == int(version)
    assert sorted(table.scan().to_arrow()["id"].to_pylist()) == [1, 3, 4, 5]
    sizes = [table.scan(snapshot_id=s.snapshot_id).to_arrow().num_rows for s in table.snapshots()]
    assert sizes == [1, 2, 3, 4, 5, 4]
    assert table.properties["gc.enabled"] == "false"
    assert server.subjects("main")[:3] == [
        "Add column note to a.t",
        "Delete 1 row from a.t",
        "Append 1 row to a.t",
    ]
    assert server.ask("log")[0]["meta"]["properties"]["client"][0].startswith("PyIceberg/")

    table.manage_snapshots().create_tag(table.snapshots()[1].snapshot_id, "early").commit()
    assert catalog.load_table("a.t").scan().use_ref("early").to_arrow().num_rows == 2


def test_a_staged_create_is_one_commit(server_on_each_storage):
    server = server_on_each_storage
    catalog = server.iceberg()
    catalog.create_namespace("a")
    with catalog.create_table_transaction("a.t", tables.IDS) as transaction:
        transaction.append(pa.table({"id": [1, 2]}))
        assert not catalog.table_exists("a.t")

    assert tables.read(catalog, "a.t") == [1, 2]
    assert server.subjects("main") == ["Create table a.t with 2 rows", "Create namespace a"]


def test_a_rename_and_a_purge_on_a_branch_leave_main_readable(server):
    tables.create(server.iceberg(), "a.t", 1)
    server.ask("branch", "create", "dev")
    dev = server.iceberg("dev")
    tables.create(dev, "b.taken")
    with pytest.raises(exceptions.TableAlreadyExistsError):
        dev.rename_table("a.t", "b.taken")

    dev.rename_table("a.t", "b.t")
    assert (dev.list_tables("a"), tables.read(dev, "b.t")) == ([], [1])
    dev.purge_table("b.t")

    assert not dev.table_exists("b.t")
    assert tables.read(server.iceberg(), "a.t") == [1]


@pytest.mark.parametrize("undo", ["rollback main --to main~1", "revert main --on main"])
def test_an_undone_columns_values_never_show_in_a_new_one(server, undo):
    catalog = server.iceberg()
    tables.create(catalog, "a.t", 1)
    with catalog.load_table("a.t").update_schema() as update:
        update.add_column("salary", StringType())
    slow_writer = catalog.load_table("a.t").transaction()
    slow_writer.append(pa.table({"id": [2], "salary": ["100k"]}))

    server.ask(*undo.split())
    with catalog.load_table("a.t").update_schema() as update:
        update.add_column("nickname", StringType())
    slow_writer.commit_transaction()

    rows = catalog.load_table("a.t").scan().to_arrow().sort_by("id").to_pylist()
    assert rows == [{"id": 1, "nickname": None}, {"id": 2, "nickname": None}]


def test_a_restored_table_counts_as_the_one_that_it_restores(server):
    catalog = server.iceberg()
    tables.create(catalog, "a.t", 1)
    server.ask("branch", "create", "dev")
    for row in (2, 3, 4):
        tables.append(catalog, "a.t", row)

    for commit in server.ask("log", "-n", "3"):
        server.ask("revert", commit["id"], "--on", "main")
    assert tables.read(catalog, "a.t") == [1]
    assert server.ask("diff", "dev", "main")["changes"] == []
    assert server.ask("rollback", "main", "--to", "dev")["commit"] is None

    tables.append(server.iceberg("dev"), "a.t", 5)
    server.ask("merge", "dev", "--into", "main")
    assert catalog.load_table("a.t").metadata.last_sequence_number == 4
    tables.append(catalog, "a.t", 6)
    assert tables.read(catalog, "a.t") == [1, 5, 6]


def test_awkward_names_round_trip_and_stay_in_the_warehouse(server):
    catalog = server.iceberg()
    names = ["with space", "a.b", "a+b", "50%", "%41", "../../up", "имя", "v1", "a?b#c", "x" * 240]
    for row, name in enumerate(names):
        catalog.create_namespace((name,))
        table = catalog.create_table((name, name), tables.IDS)
        table.append(pa.table({"id": [row]}))

        assert catalog.list_tables((name,)) == [(name, name)]
        assert catalog.load_table((name, name)).scan().to_arrow()["id"].to_pylist() == [row]
        folder = Path(table.location().removeprefix("file://")).resolve()
        assert folder.parents[1] == server.folder / "morag-data/warehouse"
    with pytest.raises(exceptions.BadRequestError, match="not a plain path under"):
        catalog.create_table("v1.outside", tables.IDS, location=f"file://{server.folder}/outside")
    with pytest.raises(exceptions.BadRequestError, match="HTTP clients remove it"):
        catalog.create_table(("v1", ".."), tables.IDS)
    with pytest.raises(exceptions.BadRequestError, match="at most 500 characters"):
        catalog.create_table(("v1", "x" * 500), tables.IDS)


def test_only_a_branchs_head_can_be_written(server):
    tables.create(server.iceberg(), "a.t", 1)
    server.ask("tag", "create", "release/v1")
    head = server.head("main")

    for ref in ("release/v1", head, f"main@{head[:8]}", "main~0"):
        assert tables.read(server.iceberg(ref), "a.t") == [1]
        with pytest.raises(exceptions.BadRequestError, match=r"read-only|is a tag"):
            tables.append(server.iceberg(ref), "a.t", 2)
    with pytest.raises(exceptions.RESTError, match="no branch or tag named nope"):
        server.iceberg("nope")
    assert server.head("main") == head


def test_the_default_branch_and_another_repository(server):
    server.ask("repo", "create", "eu")
    default, eu = (
        load_catalog("morag", type="rest", uri=server.url + path, token=ADMIN_TOKEN)
        for path in ("/iceberg", "/repos/eu/iceberg/")
    )
    tables.create(default, "a.t", 1)
    tables.create(eu, "a.t", 2)

    assert (tables.read(server.iceberg("main"), "a.t"), tables.read(eu, "a.t")) == ([1], [2])
    assert "/warehouse/repo.eu/" in eu.load_table("a.t").location()


def test_a_transaction_is_all_or_nothing(server):
    catalog = server.iceberg()
    for name in ("a.x", "a.y"):
        tables.create(catalog, name)
    files = metadata_files(server)

    def commit(schema_id):
        requirement = {"type": "assert-current-schema-id", "current-schema-id": schema_id}
        changes = [
            {"identifier": {"namespace": ["a"], "name": name}, **set_property("k")} for name in "xy"
        ]
        changes[1]["requirements"] = [requirement]
        return server.http("POST", f"{MAIN}/transactions/commit", json={"table-changes": changes})

    assert commit(schema_id=7).json()["error"]["type"] == "CommitFailedException"
    assert "k" not in catalog.load_table("a.x").properties
    assert metadata_files(server) == files

    assert commit(schema_id=0).status_code == 204
    assert server.subjects("main")[:2] == ["Change 2 tables", "Create table a.y"]
    assert all("k" in catalog.load_table(name).properties for name in ("a.x", "a.y"))


@pytest.mark.parametrize("same_location", [False, True])
def test_one_of_fifty_racing_creates_wins(server_on_each_database, same_location):
    server = server_on_each_database
    server.iceberg().create_namespace("a")
    token = server.token("racer", "writer:main")
    request = {"name": "t", "schema": {"type": "struct", "fields": []}}
    request["location"] = f"{server.warehouse}/chosen" if same_location else None

    def create(_):
        return server.http("POST", f"{MAIN}/namespaces/a/tables", token, json=request).status_code

    with ThreadPoolExecutor(50) as pool:
        assert sorted(pool.map(create, range(50))) == [200] + [409] * 49
    assert metadata_files(server) == 1


def test_writers_of_different_tables_never_conflict(server_on_each_database):
    server = server_on_each_database
    names = [f"t{number}" for number in range(16)]
    for name in names:
        tables.create(server.iceberg(), f"a.{name}")

    def update(name):
        path = f"{MAIN}/namespaces/a/tables/{name}"
        return {server.http("POST", path, json=set_property(p)).status_code for p in "abcde"}

    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(update, names)) == [{200}] * 16
    assert len(server.ask("log", "-n", "200")) == 1 + 16 + 16 * 5


def test_racing_writers_of_one_table_lose_no_update(server_on_each_database):
    server = server_on_each_database
    tables.create(server.iceberg(), "a.t")

    def update(number):
        body = set_property(f"p{number}")
        return server.http("POST", f"{MAIN}/namespaces/a/tables/t", json=body).status_code

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(update, range(12))) == [200] * 12
    assert {f"p{n}" for n in range(12)} <= set(server.iceberg().load_table("a.t").properties)


def test_a_stale_append_never_replaces_a_newer_one(server):
    catalog = server.iceberg()
    tables.create(catalog, "a.t", 1)
    stale = catalog.load_table("a.t").current_snapshot().snapshot_id
    tables.append(catalog, "a.t", 2)
    main = {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch"}
    body = {
        "requirements": [{"type": "assert-ref-snapshot-id", "ref": "main", "snapshot-id": stale}],
        "updates": [{**main, "snapshot-id": stale}],
    }

    assert server.http("POST", f"{MAIN}/namespaces/a/tables/t", json=body).status_code == 409
    assert tables.read(catalog, "a.t") == [1, 2]
