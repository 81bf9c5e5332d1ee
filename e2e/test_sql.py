"""Read-only SQL at any ref, and Nessie's branch statements."""

import csv
import datetime as dt
import io
import json
import socket
import time
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.types import LongType

from harness import snapshots, tables
from harness.events import Events, rows
from harness.server import ADMIN_TOKEN, REPO

ENDLESS = "SELECT max(value) FROM generate_series(1, 9000000000000)"


@pytest.fixture
def main(server):
    events = Events(server).create()
    events.append(rows(1, 10, 11) + rows(2, 20))
    return events


def sql(server, query, *options, **more):
    return [tuple(row.values()) for row in server.ask("sql", query, *options, **more)]


def refusal(server, query, **more):
    done = server.cli("sql", query, **more)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def workers(server):
    threads = Path(f"/proc/{server.process.pid}/task").glob("*/children")
    return [pid for children in threads for pid in children.read_text().split()]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_query_reads_any_ref_or_time_and_joins_across_them(server, main):
    then = server.ask("log")[0]["time"]
    main.fork("etl/v1.2").append(rows(3, 30))
    main.delete(10)

    for name in ('"events@etl/v1.2"', 'a."events@etl/v1.2"', '"a.events@etl/v1.2"'):
        query = f"SELECT id FROM {name} d LEFT ANTI JOIN a.events m USING (id) ORDER BY id"
        assert sql(server, query) == [(10,), (30,)]
    assert sql(server, "SELECT count(*) FROM events", "--ref", "etl/v1.2") == [(4,)]
    assert sql(server, f'SELECT count(*) FROM "events#{then}"') == [(3,)]
    assert sql(server, "WITH events AS (SELECT 7) SELECT * FROM events") == [(7,)]
    tables.create(server.iceberg(), "b.c.d.events", 5)
    assert "could be a.events or b.c.d.events" in refusal(server, "SELECT * FROM events")
    assert sql(server, 'SELECT * FROM "b.c.d.events"') == [(5,)]
    assert sql(server, "SELECT * FROM events", "--namespace", "b.c.d") == [(5,)]


def test_every_type_comes_out_exactly(server):
    id = uuid.uuid4()
    values = {
        "long": (pa.int64(), 2**63 - 1, 2**63 - 1),
        "float": (pa.float32(), 0.1, 0.1),
        "double": (pa.float64(), float("-inf"), "-inf"),
        "decimal": (pa.decimal128(38, 2), Decimal("1" * 26 + ".10"), "1" * 26 + ".10"),
        "date": (pa.date32(), dt.date(1969, 12, 31), "1969-12-31"),
        "time": (pa.time64("us"), dt.time(1, 2, 3, 4), "01:02:03.000004"),
        "zoned": (pa.timestamp("us", "UTC"), dt.datetime(2026, 3, 1), "2026-03-01T00:00:00Z"),
        "binary": (pa.binary(), b"\x00\xff", "00ff"),
        "uuid": (pa.uuid(), id.bytes, str(id)),
        "map": (pa.map_(pa.int32(), pa.list_(pa.bool_())), [(1, [True])], {"1": [True]}),
    }
    data = pa.table({name: pa.array([put, None], kind) for name, (kind, put, _) in values.items()})
    server.iceberg().create_namespace("a")
    server.iceberg().create_table("a.t", data.schema).append(data)

    assert server.ask("sql", "SELECT * FROM a.t") == [
        {name: shown for name, (*_, shown) in values.items()},
        dict.fromkeys(values),
    ]


def test_columns_are_found_by_field_id_at_any_depth(server):
    data = pa.Table.from_pylist([{"a": 1, "b": 2, "s": [{"x": 3, "y": 4}]}])
    server.iceberg().create_namespace("a")
    table = server.iceberg().create_table("a.t", data.schema)
    table.append(data)
    for old, new in [("a", "t"), ("b", "a"), ("t", "b")]:
        table.update_schema().rename_column(old, new).commit()
    table.update_schema().delete_column(("s", "element", "x")).commit()
    table.update_schema().add_column(("s", "element", "x"), LongType()).commit()

    assert server.ask("sql", "SELECT * FROM t") == [{"b": 1, "a": 2, "s": [{"y": 4, "x": None}]}]


def test_a_file_without_field_ids_is_read_by_the_name_mapping(server, main):
    path = main.table.location().removeprefix("file://") + "/added.parquet"
    pq.write_table(pa.table({"kind": [7], "day": [5], "id": [50]}), path)
    main.table.add_files([f"file://{path}"])
    main.table.update_schema().rename_column("kind", "sort").commit()

    assert sql(server, "SELECT * FROM events WHERE day = 5") == [(50, 5, 7)]


def test_a_filter_skips_files_and_loses_no_row(server, main):
    for condition, ids in [("id >= 11", [11, 20]), ("11 >= id", [10, 11]), ("id <> 20", [10, 11])]:
        found = sql(server, f"SELECT id FROM events WHERE {condition} ORDER BY id")
        assert found == [(id,) for id in ids]
    Path(main.files(main.table, 1)[0].file_path.removeprefix("file://")).unlink()

    assert sql(server, "SELECT id FROM events WHERE day = 2") == [(20,)]
    assert "there is no such file" in refusal(server, "SELECT id FROM events")


def test_an_equality_delete_applies_to_older_rows_of_its_own_partition(server, main):
    table = main.table
    delete = snapshots.equality_deletes(table, main.files(table, 1)[0], kind=0)
    new = snapshots.data_files(table, main.arrow(table, rows(1, 12)))
    snapshots.commit(table, "overwrite", [delete, *new])
    main.table.update_schema().delete_column("kind").commit()

    assert sql(server, "SELECT id FROM events ORDER BY id") == [(11,), (12,), (20,)]
    assert sql(server, "SELECT count(*) FROM events") == [(3,)]


def test_it_obeys_grants(server, main):
    tables.create(server.iceberg(), "hr.pay", 1)
    main.fork("private").append(rows(1, 12))
    ann = server.user("ann", "reader:main:a.*")

    assert sql(server, "SHOW TABLES", token=ann) == [("a.events", "table")]
    assert sql(server, "SELECT count(*) FROM events", token=ann) == [(3,)]
    for query, cause in [
        ("SELECT * FROM hr.pay", "lacks the reader role"),
        ("SELECT * FROM hr.absent", "lacks the reader role"),
        ("SELECT (SELECT 1 FROM pay)", "does not exist"),
        ('SELECT * FROM "events@private"', "lacks the reader role"),
        (f'SELECT * FROM "events@{server.head("private")}"', "there is no commit"),
        ("CREATE BRANCH mine", "lacks the writer role"),
    ]:
        assert cause in refusal(server, query, token=ann), query


def test_a_manifest_cannot_lead_to_another_tables_file(server, main):
    secret = Events(server, name="a.secret").create()
    secret.append(rows(1, 666))
    before = main.fork("before")
    snapshots.commit(main.table, "append", secret.files(secret.table, 1))

    assert "outside the table's own locations" in refusal(server, "SELECT * FROM events")
    assert "outside the table" in server.cli("diff", before.branch, "main", "--rows").stderr


def test_it_reads_and_writes_no_other_file_or_url(server, main, tmp_path):
    file, out = tmp_path / "own.csv", tmp_path / "out.csv"
    file.write_text("a\n1\n")
    head = server.head("main")
    for query in [
        f"SELECT * FROM '{file}'",
        f"SELECT * FROM read_csv('{file}')",
        f"SELECT * FROM '{server.url}/health/live'",
        f"CREATE EXTERNAL TABLE t STORED AS CSV LOCATION '{file}'",
        f"COPY (SELECT 1) TO '{out}'",
        f"EXPLAIN ANALYZE COPY (SELECT 1) TO '{out}'",
        "INSERT INTO a.events VALUES (1, 1, 1)",
        "SELECT 1 AS x INTO t",
        "DROP TABLE a.events",
        "SET datafusion.runtime.memory_limit = '100G'",
        "SELECT 1; SELECT 2",
        "",
    ]:
        assert refusal(server, query).startswith("error: "), query
    assert (out.exists(), server.head("main")) == (False, head)


def test_what_the_engine_would_get_wrong_is_refused(server, main):
    for query, cause in [
        ("(VALUES (1), (1), (1), (2)) EXCEPT ALL (VALUES (1))", "EXCEPT ALL"),
        ("SELECT id FROM events a FULL JOIN events b USING (id)", "coalesce the keys"),
        ("SELECT 1 FROM events WHERE id NOT IN (SELECT kind FROM events) OR id = 1", "NOT EXISTS"),
        ("SELECT 1 FROM events WHERE id NOT IN (3, NULL)", "IS NULL"),
        ('SELECT 1 FROM "events"@dev', "one pair of quotes"),
        ("SELECT 1 FROM events TABLESAMPLE (0 PERCENT)", "TABLESAMPLE"),
        ("SELECT id * 9223372036854775807 FROM events", "overflow"),
        ("SELECT array_repeat(1, 4611686018427387904)", "could not run this"),
        ("MERGE BRANCH main IN main", "use INTO"),
        (";" * 60_000 + " " * 60_000, "error: "),
    ]:
        assert cause in refusal(server, query), query[:80]
    query = "SELECT id + 1 FROM events WHERE id NOT IN (SELECT 10) GROUP BY id + 1 ORDER BY 1"
    assert sql(server, query) == [(12,), (21,)]


def test_a_number_equals_its_literal(server):
    prices = ["129.95", "0.10", "19.99", "1234567.89"]
    numbers = {"decimal": (Decimal, pa.decimal128(10, 2)), "double": (float, pa.float64())}
    numbers["float"] = (float, pa.float32())
    data = pa.table({n: pa.array(map(parse, prices), kind) for n, (parse, kind) in numbers.items()})
    server.iceberg().create_namespace("a")
    server.iceberg().create_table("a.t", data.schema).append(data)

    forms = [
        f'"{name}" {form}'
        for name in numbers
        for form in ("= X", "IN (X, 7.5, 8, 9)", "BETWEEN X AND X")
    ]
    conditions = [form.replace("X", price) for form in forms for price in prices]
    counts = [f"count(*) FILTER (WHERE {one}) AS c{index}" for index, one in enumerate(conditions)]
    assert sql(server, f"SELECT {', '.join(counts)} FROM t") == [(1,) * len(counts)]
    assert sql(server, 'SELECT count(*) FROM t WHERE "decimal" = "double" AND "double" < 1e30') == [
        (4,)
    ]


def test_times_far_from_today_are_read_and_compared(server):
    times = [dt.datetime(1, 1, 1), dt.datetime(9999, 12, 31)]
    data = pa.table({"at": pa.array(times, pa.timestamp("us"))})
    server.iceberg().create_namespace("a")
    table = server.iceberg().create_table("a.t", data.schema)
    table.append(data)
    (file,) = snapshots.live_files(table)
    path = Path(file.file_path.removeprefix("file://"))
    legacy = path.with_name("int96.parquet")
    pq.write_table(pq.read_table(path), legacy, use_deprecated_int96_timestamps=True)
    file[1], file[5] = f"file://{legacy}", legacy.stat().st_size
    snapshots.commit(table, "append", [file])

    assert sql(server, "SELECT at FROM t WHERE at = '9999-12-31'") == [("9999-12-31T00:00:00",)] * 2


def test_limits_end_the_query_and_not_the_server(new_server):
    server = new_server("--query-timeout", "10s", "--query-memory", "256").start()

    assert "limit of 10 s" in refusal(server, ENDLESS)
    assert "256 MB of memory" in refusal(server, "SELECT length(repeat('x', 1000000000))")
    assert refusal(server, f"SELECT {'(' * 50_000}1{')' * 50_000}").startswith("error: ")
    assert "100,000 rows" in refusal(server, "SELECT * FROM generate_series(0, 100000)")
    assert sql(server, "SELECT * FROM generate_series(1, 9)", "--limit", "2") == [(1,), (2,)]
    wait_for(lambda: not workers(server))


def test_hanging_up_cancels_a_query(server):
    body = json.dumps({"query": ENDLESS})
    host, port = server.url.removeprefix("http://").split(":")
    with socket.create_connection((host, int(port))) as connection:
        connection.sendall(
            f"POST {REPO}/sql HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {ADMIN_TOKEN}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        wait_for(lambda: workers(server))

    wait_for(lambda: not workers(server))


def test_csv_keeps_text_as_text_and_numbers_as_numbers(server):
    query = """SELECT '=1+1' AS "@a", -5 AS b, '007' AS c, 'x;=2' AS d, DATE '2026-03-01' AS e"""
    answer = server.http("GET", f"{REPO}/sql/export", params={"query": query})

    assert list(csv.reader(io.StringIO(answer.content.decode("utf-8-sig")))) == [
        ["'@a", "b", "c", "d", "e"],
        ["'=1+1", "-5", "'007", "x;'=2", "2026-03-01"],
    ]
    assert server.cli("sql", query, "--csv").stdout.splitlines() == answer.text.splitlines()
    by_link = server.http("GET", f"{REPO}/sql/export", params={"query": "CREATE BRANCH x"})
    assert (by_link.status_code, len(sql(server, "LIST REFERENCES"))) == (400, 1)


def test_nessies_branch_statements(server, main):
    start = server.head("main")
    for _ in range(2):
        assert sql(server, "CREATE BRANCH IF NOT EXISTS etl/a") == [("Branch", "etl/a", start)]
    Events(server, "etl/a").append(rows(1, 1))
    main.append(rows(1, 2))

    assert sql(server, "MERGE BRANCH", "--ref", "etl/a") == [("main", server.head("main"))]
    assert main.ids() == [1, 2, 10, 11, 20]
    assert sql(server, "SHOW LOG main")[0][3] == "Merge etl/a into main"
    sql(server, "CREATE TAG v1 FROM main")
    sql(server, f"ASSIGN BRANCH main TO main AT {start}")
    sql(server, "DROP BRANCH etl/a")
    sql(server, "DROP BRANCH IF EXISTS etl/a")
    assert [row[:2] for row in sql(server, "LIST REFERENCES")] == [
        ("Branch", "main"),
        ("Tag", "v1"),
    ]
    assert main.ids() == [10, 11, 20]
    server.ask("protect", "main")
    assert "protected" in refusal(server, "ASSIGN BRANCH main TO v1")
