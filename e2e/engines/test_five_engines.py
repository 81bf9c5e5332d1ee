"""PyIceberg, DuckDB, Spark, Trino and Flink on one branch over Iceberg REST, on MinIO."""

import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from harness import documented, sql, tables
from harness.documented import BRANCH
from harness.jvm import engines
from harness.process import free_port
from harness.server import Server, environment

NAMES = ["with space", "a+b", "a.b", "a/b", "50%", "имя"]


@pytest.fixture(scope="module")
def lake(minio, tmp_path_factory):
    """Each engine has a token that writes only `etl/*`. In Trino, `published` is `main`."""
    folder = tmp_path_factory.mktemp
    server = Server(folder("morag"), env=minio.new_warehouse()).start()
    with ExitStack() as stack:
        stack.callback(server.stop)
        server.ask("branch", "create", BRANCH)

        def settings(engine, read=documented.example):
            return read(engine, server, server.token(engine, "writer:etl/*", "reader:main"))

        python = {}
        exec(settings("PyIceberg"), python)
        spark, trino = (settings(name, documented.properties) for name in ("Spark", "Trino"))
        spark |= {k.replace(".lake", ".vended"): v for k, v in spark.items() if ".lake" in k}
        spark["spark.sql.catalog.vended.header.X-Iceberg-Access-Delegation"] = "vended-credentials"
        for procedure in ("expire_snapshots", "remove_orphan_files"):
            trino[f"iceberg.{procedure}.min-retention"] = "0s"
        catalogs = {
            "lake": trino,
            "published": {**trino, "iceberg.rest-catalog.warehouse": "@main"},
        }
        port = free_port()
        yield SimpleNamespace(
            server=server,
            python=python["catalog"],
            duckdb=sql.duck(settings("DuckDB")),
            spark=stack.enter_context(sql.spark(spark, "jars/rest/*.jar", folder("spark"))),
            flink=stack.enter_context(sql.flink(settings("Flink"), folder("flink"))),
            trino=stack.enter_context(sql.trino(catalogs, folder("trino"), port)),
            trino_port=port,
        )
    assert "panicked" not in server.log


@pytest.fixture(autouse=True)
def _new_branch(lake):
    lake.server.ask("branch", "delete", BRANCH)
    lake.server.ask("branch", "create", BRANCH)


def merge(lake):
    return lake.server.ask("merge", BRANCH, "--into", "main")


def test_each_writes_a_table_and_one_merge_publishes_them_all(lake):
    sql_engines = {name: getattr(lake, name) for name in ("duckdb", "spark", "trino", "flink")}
    written = {"pyiceberg": [0, 10]}
    tables.create(lake.python, "five.by_pyiceberg", 0, 10)
    for number, (name, engine) in enumerate(sql_engines.items(), 1):
        engine(f"CREATE TABLE lake.five.by_{name} (id bigint)")
        for row in (number, 10 + number):
            engine(f"INSERT INTO lake.five.by_{name} VALUES ({row})")
        written[name] = [number, 10 + number]
    main = lake.server.iceberg()
    assert not main.namespace_exists("five")

    assert len(merge(lake)["changes"]) == 6

    for writer, rows in written.items():
        assert tables.read(main, f"five.by_{writer}") == rows
        for reader, engine in sql_engines.items():
            table = {"trino": "published.five.by_{}", "duckdb": 'lake.five."by_{}@main"'}
            found = engine(
                "SELECT id FROM " + table.get(reader, "lake.five.`by_{}@main`").format(writer)
            )
            assert sorted(found) == [(row,) for row in rows], (reader, writer)
    log = [commit["meta"] for commit in lake.server.ask("log", BRANCH)]
    appends = {meta["committer"]: meta for meta in log if meta["message"].startswith("Append")}
    for name in ("Spark", "Trino", "Flink"):
        assert appends[f"token:{name}"]["message"] == f"Append 1 row to five.by_{name.lower()}"
        assert appends[f"token:{name}"]["properties"]["engine"][0].startswith(name.lower())


@pytest.mark.parametrize("catalog", ["lake", "vended"])
@pytest.mark.parametrize("version", [1, 2, 3])
def test_spark_has_the_whole_table_in_every_format(lake, catalog, version):
    spark, table = lake.spark, f"{catalog}.formats.{catalog}_v{version}"

    def ids(clause=""):
        return [row[0] for row in spark(f"SELECT id FROM {table} {clause} ORDER BY id")]

    spark("CREATE NAMESPACE IF NOT EXISTS formats")
    mode = "copy-on-write" if version == 1 else "merge-on-read"
    spark(
        f"CREATE TABLE {table} PARTITIONED BY (part)"
        f" TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = '{mode}')"
        " AS SELECT id, 'a b/ü+*%' AS part FROM range(3)"
    )
    spark(f"ALTER TABLE {table} CREATE TAG first")
    spark(f"ALTER TABLE {table} ADD COLUMN note string")
    spark(f"DELETE FROM {table} WHERE id = 1")
    spark(f"ALTER TABLE {table} CREATE BRANCH audit")
    spark(f"INSERT INTO {table}.branch_audit VALUES (7, 'b', 'x')")

    assert ids() == [0, 2]
    assert (ids("VERSION AS OF 'first'"), ids("VERSION AS OF 'audit'")) == ([0, 1, 2], [0, 2, 7])
    snapshots = spark(f"SELECT snapshot_id FROM {table}.snapshots ORDER BY committed_at")
    assert [len(ids(f"VERSION AS OF {id}")) for (id,) in snapshots] == [3, 2, 3]
    if version == 3:
        lineage = spark(f"SELECT id, _row_id FROM {table} VERSION AS OF 'audit' ORDER BY id")
        assert lineage == [(0, 0), (2, 2), (7, 3)]

    spark(f"REPLACE TABLE {table} AS SELECT 9 AS id")
    assert (ids(), ids("VERSION AS OF 'first'")) == ([9], [0, 1, 2])
    assert lake.server.subjects(BRANCH)[0].startswith("Replace table formats.")


def test_clean_up_on_a_branch_leaves_main_whole(lake, minio):
    for name in ("spark", "trino"):
        tables.create(lake.python, f"tidy.{name}", 1)
    lake.trino("CREATE TABLE tidy.own AS SELECT bigint '1' AS id")
    merge(lake)
    for name in ("spark", "trino"):
        # To the branch, these files are orphans.
        tables.append(lake.server.iceberg(), f"tidy.{name}", 2)
        lake.python.load_table(f"tidy.{name}").delete()
    tables.append(lake.server.iceberg(), "tidy.own", 2)
    before = minio.files(f"{lake.server.warehouse}/tidy")

    for statement in (
        "CALL system.expire_snapshots('tidy.spark', TIMESTAMP '2999-01-01 00:00:00')",
        "CALL system.remove_orphan_files('tidy.spark')",
        "DROP TABLE tidy.spark PURGE",
    ):
        with pytest.raises(sql.SqlError, match="GC is disabled"):
            lake.spark(statement)
    at_once = "(retention_threshold => '0s')"
    for table in ("tidy.trino", "tidy.own"):
        with pytest.raises(sql.SqlError, match="GC is disabled"):
            lake.trino(f"ALTER TABLE {table} EXECUTE expire_snapshots{at_once}")
        lake.trino(f"ALTER TABLE {table} EXECUTE remove_orphan_files{at_once}")
        lake.trino(f"DROP TABLE {table}")

    assert minio.files(f"{lake.server.warehouse}/tidy") == before
    for name in ("spark", "trino", "own"):
        assert tables.read(lake.server.iceberg(), f"tidy.{name}") == [1, 2]


def test_awkward_names_mean_the_same_in_every_engine(lake):
    for row, name in enumerate(NAMES):
        lake.spark(f"CREATE NAMESPACE `{name}`")
        lake.spark(f"CREATE TABLE `{name}`.`{name}` AS SELECT {row} AS id")

        assert lake.python.list_tables((name,)) == [(name, name)]
        assert lake.python.load_table((name, name)).scan().to_arrow()["id"].to_pylist() == [row]
        for engine, quote in [(lake.duckdb, '"'), (lake.trino, '"'), (lake.flink, "`")]:
            quoted = f"{quote}{name}{quote}"
            select = f"SELECT id FROM lake.{quoted}.{quoted}"
            # These are the engines' own limits, which docs/compatibility.md lists.
            if ("." in name and engine is not lake.trino) or ("%" in name and engine is lake.flink):
                with pytest.raises(Exception, match=r"does not exist|IllegalFormat"):
                    engine(select)
            else:
                assert engine(select) == [(row,)]


def test_a_view_lives_on_its_branch(lake):
    tables.create(lake.python, "views.numbers", 1, 2, 3)
    lake.spark("CREATE VIEW views.big AS SELECT id FROM views.numbers WHERE id > 1")
    merge(lake)
    lake.spark("CREATE OR REPLACE VIEW views.big AS SELECT id FROM views.numbers WHERE id > 2")

    assert lake.spark("SELECT * FROM views.big") == [(3,)]
    assert lake.spark("SELECT * FROM views.`big@main` ORDER BY id") == [(2,), (3,)]
    assert lake.server.subjects(BRANCH)[0] == "Replace view views.big"


def test_a_dbt_project_runs_twice(lake, tmp_path):
    tables.create(lake.python, "raw.orders", 1, 2)
    profile = documented.example("dbt", lake.server, "").replace("8080", str(lake.trino_port))
    for name, text in {
        "profiles.yml": profile,
        "dbt_project.yml": "{name: shop, profile: lake, models: {+views_enabled: false}}",
        "models/orders.sql": "{{ config(materialized='incremental', unique_key='id',"
        " incremental_strategy='merge') }} SELECT id FROM raw.orders",
        "models/total.sql": "{{ config(materialized='table') }}"
        " SELECT sum(id) AS id FROM {{ ref('orders') }}",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def run_dbt():
        command = [engines() / "dbt/bin/dbt", "run", "--no-send-anonymous-usage-stats"]
        env = environment({"PYTHONPATH": ""})
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return lake.trino("SELECT * FROM marts.total")

    assert run_dbt() == [(3,)]
    tables.append(lake.python, "raw.orders", 4)
    assert run_dbt() == [(7,)]

    assert not lake.server.iceberg().namespace_exists("marts")
    merge(lake)
    assert lake.trino("SHOW TABLES FROM published.marts") == [("orders",), ("total",)]
    assert tables.read(lake.server.iceberg(), "marts.orders") == [1, 2, 4]
