"""What differs inside a table: its definition, its files and its rows."""

from pathlib import Path

import pyarrow as pa
import pytest
from pyiceberg.types import LongType

from harness import snapshots, tables
from harness.events import Events, rows
from harness.server import REPO


@pytest.fixture
def main(server):
    events = Events(server).create()
    events.append(rows(1, 10, 11) + rows(2, 20, 21))
    return events


@pytest.fixture
def dev(main):
    return main.fork("dev")


def diff(server, *options):
    (table,) = server.ask("diff", "main", "dev", *options)["tables"]
    return table


def sample(table):
    return [tuple(change.values()) for change in table["rows"]["sample"]]


def definition(table):
    return [tuple(change.values()) for change in table["definition"]]


def verdict(server):
    return server.cli("diff", "main", "dev", "--rows", "--exit-code").returncode


def test_a_rename_is_a_rename_and_changes_no_row(server, dev):
    with dev.table.update_schema() as schema:
        schema.rename_column("kind", "sort").add_column("more", LongType())
    dev.table.update_spec().add_identity("sort").commit()
    dev.table.transaction().set_properties(owner="ann").commit_transaction()
    dev.catalog.rename_table("a.events", "a.moved")

    table = diff(server, "--rows")

    assert definition(table) == [
        ("name", "", "a.events", "a.moved"),
        ("column_name", "sort", "kind", "sort"),
        ("column", "more", None, "long"),
        ("partitioning", "", "day", "day, sort"),
        ("property", "owner", None, "ann"),
    ]
    assert (table["partitions"], sample(table), table["rows"]["files_read"]) == ([], [], 0)
    assert verdict(server) == 1


def test_a_summary_needs_no_data_file(server, dev):
    dev.append(rows(3, 30, 31, 32))
    dev.delete(20)
    dev.delete_by_position(1, [10])
    sizes = {}
    for file in snapshots.live_files(dev.table):
        sizes[file.partition[0]] = file.file_size_in_bytes
        Path(file.file_path.removeprefix("file://")).unlink()

    found = {one["partition"]: one for one in diff(server, "--summary")["partitions"]}

    counts = {"data_files": 1, "rows": 3, "delete_files": 0, "deletes": 0, "bytes": sizes[3]}
    assert found["day=3"]["added"] == counts
    assert (found["day=2"]["added"]["rows"], found["day=2"]["removed"]["rows"]) == (1, 2)
    assert (found["day=1"]["added"]["deletes"], found["day=1"]["removed"]["rows"]) == (1, 0)
    done = server.cli("diff", "main", "dev", "--rows", "--exit-code")
    assert (done.returncode, "there is no such file" in done.stderr) == (2, True)


def test_duplicates_are_counted(server):
    tables.create(server.iceberg(), "a.t", 1, 1, 1, 2, 3)
    server.ask("branch", "create", "dev")
    table = server.iceberg("dev").load_table("a.t")
    table.overwrite(pa.table({"id": [1, 2, 2, 3, None]}, schema=tables.IDS))

    found = diff(server, "--rows")

    assert sample(found) == [([1], None, 2), (None, [2], 1), (None, [None], 1)]
    assert (found["rows"]["added"], found["rows"]["removed"]) == (2, 2)


def test_with_a_key_it_shows_changed_cells_and_reads_only_what_differs(server, dev):
    dev.overwrite(1, [{"id": 10, "day": 1, "kind": 9}, *rows(1, 12)])

    done = server.cli("diff", "main", "dev", "--table", "a.events", "--rows", "--by", "id")

    assert done.stdout.splitlines()[-5:] == [
        "  1 row added, 1 removed, 1 changed (2 files read)",
        "     id  day  kind",
        "  ~  10  1    0 -> 9",
        "  -  11  1    1",
        "  +  12  1    0",
    ]
    limited = diff(server, "--rows", "--limit", "1")["rows"]
    assert (limited["added"], len(limited["sample"]), limited["has_more"]) == (2, 1, True)
    assert "not among" in server.cli("diff", "main", "dev", "--rows", "--by", "typo").stderr


def test_deletes_in_either_form_show_as_removed_rows(server, dev):
    dev.delete_by_position(1, [10])
    dev.upsert_kind(2, 1, [])

    assert sample(diff(server, "--rows")) == [([10, 1, 0], None, 1), ([21, 2, 1], None, 1)]


def test_a_compaction_holds_the_same_data(server, main, dev):
    dev.delete_by_position(1, [10])
    dev.compact(1)
    main.delete(10)

    assert (sample(diff(server, "--rows")), verdict(server)) == ([], 0)
    assert server.cli("diff", "main", "dev", "--exit-code").returncode == 1


def test_a_rewritten_job_is_proved_equal_whatever_its_ids_and_order(server):
    point = pa.struct([("x", pa.float64()), ("tags", pa.list_(pa.string()))])
    fields = [("id", pa.int64()), ("at", point), ("map", pa.map_(pa.string(), pa.int64()))]
    found = [
        {"id": 1, "at": {"x": float("nan"), "tags": ["a", None]}, "map": [("k", 1), ("l", 2)]},
        {"id": 2, "at": None, "map": None},
    ]

    def build(branch, fields, rows):
        catalog, data = server.iceberg(branch), pa.Table.from_pylist(rows, pa.schema(fields))
        catalog.create_namespace_if_not_exists("a")
        catalog.create_table("a.t", data.schema).append(data)

    server.ask("branch", "create", "dev")
    build("main", fields, found)
    build(
        "dev",
        [fields[2], ("at", pa.struct(list(point)[::-1])), fields[0]],
        [found[1], found[0] | {"map": [("l", 2), ("k", 1)]}],
    )
    assert verdict(server) == 0

    server.iceberg("dev").drop_table("a.t")
    assert verdict(server) == 1
    build("dev", fields, [found[0], found[1] | {"at": {"x": None, "tags": None}}])
    (change,) = diff(server, "--rows", "--by", "id")["rows"]["sample"]
    assert (change["after"], verdict(server)) == ([2, {"x": None, "tags": None}, None], 1)


def test_a_column_that_is_dropped_and_added_again_has_lost_its_values(server, dev):
    dev.table.update_schema().delete_column("kind").commit()
    dev.table.update_schema().add_column("kind", LongType()).commit()

    assert (diff(server, "--rows", "--by", "id")["rows"]["changed"], verdict(server)) == (4, 1)


def test_a_column_that_is_added_again_with_its_values_holds_the_same_data(server, dev):
    found = dev.read()
    dev.table.update_schema().delete_column("kind").commit()
    dev.table.update_schema().add_column("kind", LongType()).commit()
    dev.table.overwrite(dev.arrow(dev.table, found))

    assert verdict(server) == 0


def test_two_defaults_for_one_new_column_are_different_data(server, dev):
    for branch, default in [("main", "EUR"), ("dev", "USD")]:
        fields = dev.table.schema().model_dump(mode="json")["fields"][:3]
        new = {
            "id": 4,
            "name": "c",
            "type": "string",
            "required": False,
            "initial-default": default,
        }
        updates = [
            {"action": "upgrade-format-version", "format-version": 3},
            {"action": "add-schema", "schema": {"type": "struct", "fields": [*fields, new]}},
            {"action": "set-current-schema", "schema-id": -1},
        ]
        path = f"/iceberg/v1/{branch}/namespaces/a/tables/events"
        assert server.http("POST", path, json={"requirements": [], "updates": updates}).ok

    assert sample(diff(server, "--rows", "--by", "id"))[0] == (
        [10, 1, 0, "EUR"],
        [10, 1, 0, "USD"],
        1,
    )


def test_a_token_that_may_not_see_everything_proves_nothing(server, dev):
    dev.append(rows(1, 12))
    token = server.token("narrow", "reader:main", "reader:dev:hr.*")

    done = server.cli("diff", "main", "dev", "--rows", "--exit-code", token=token)

    assert (done.returncode, "a rule may hide others" in done.stderr) == (2, True)
    assert server.cli("diff", "main", "dev", "--exit-code", "--url", "nonsense").returncode == 2


def test_files_that_are_opened_ahead_never_hold_up_the_one_being_read(new_server):
    server = new_server("--query-timeout", "30s").start()
    dev = Events(server).create().fork("dev")
    dev.append([row for day in range(300) for row in rows(day, day)])

    assert [diff(server, "--rows")["rows"]["added"] for _ in range(8)] == [300] * 8


def test_tables_larger_than_its_memory_are_compared(new_server):
    server, count = new_server("--query-memory", "256").start(), 3000
    server.ask("branch", "create", "dev")
    for branch in ("main", "dev"):
        catalog = server.iceberg(branch)
        catalog.create_namespace("a")
        texts = [f"{id}" * 25_000 if id else branch for id in range(count)]
        data = pa.table({"id": range(count), "text": texts, "f": [float("nan")] * count})
        table = catalog.create_table(
            "a.t", data.schema, properties={"write.target-file-size-bytes": "9000000"}
        )
        table.append(data)

    assert sample(diff(server, "--rows", "--by", "id")) == [
        ([0, "main", "NaN"], [0, "dev", "NaN"], 1)
    ]


def test_a_views_sql_is_compared(server, main):
    def version(sql):
        form = {"type": "sql", "dialect": "spark", "sql": sql}
        known = {"version-id": 1, "timestamp-ms": 1, "schema-id": 0, "summary": {}}
        return known | {"representations": [form], "default-namespace": []}

    view = {"name": "v", "schema": {"type": "struct", "fields": []}}
    path = "/iceberg/v1/{}/namespaces/a/views"
    server.http("POST", path.format("main"), json=view | {"view-version": version("SELECT 1")})
    main.fork("dev")
    updates = [
        {"action": "add-view-version", "view-version": version("SELECT 2")},
        {"action": "set-current-view-version", "view-version-id": -1},
    ]
    server.http("POST", path.format("dev") + "/v", json={"updates": updates})

    assert definition(diff(server, "--rows")) == [("sql", "spark", "SELECT 1", "SELECT 2")]
    assert verdict(server) == 1


def test_a_rename_does_not_open_a_hidden_table(server, dev):
    dev.catalog.rename_table("a.events", "a.open")
    dev.catalog.load_table("a.open").delete()
    ann = server.user("ann", "reader:*:a.open")
    query = f"{REPO}/table-diff?from=main&to=dev&depth=rows&key="

    assert server.http("GET", query + "a.events", ann).status_code == 403
    found = server.http("GET", query + "a.open", ann).json()
    assert (found["from_key"], sample(found)) == (None, [])
