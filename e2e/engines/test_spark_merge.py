"""Merges of what Spark and Flink have written, on MinIO, read and written again by Spark."""

import itertools
from types import SimpleNamespace

import pytest

from harness import documented, sql
from harness.documented import BRANCH
from harness.server import Server

MODES = {
    "copy-on-write": (2, "copy-on-write"),
    "position deletes": (2, "merge-on-read"),
    "deletion vectors": (3, "merge-on-read"),
    "format 3, copy-on-write": (3, "copy-on-write"),
}
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def lake(minio, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("morag"), env=minio.new_warehouse()).start()
    try:
        server.iceberg().create_namespace("a")
        server.ask("branch", "create", BRANCH)
        token = server.token("engines", "writer:*")
        settings = documented.properties("Spark", server, token)
        settings["spark.sql.catalog.lake.uri"] = f"{server.url}/iceberg"
        with sql.spark(settings, "jars/rest/*.jar", tmp_path_factory.mktemp("spark")) as spark:
            yield SimpleNamespace(server=server, spark=spark, token=token)
    finally:
        server.stop()
    assert "panicked" not in server.log


class Table:
    """Rows 10 and 11 on day 1, and 20 and 21 on day 2, on main and on a new branch."""

    def __init__(self, lake, version=2, mode="copy-on-write"):
        self.spark, self.server = lake.spark, lake.server
        self.main = f"a.t{next(NUMBERS)}"
        self.dev = f"a.`{self.main[2:]}@{BRANCH}`"
        modes = "".join(f", 'write.{verb}.mode' = '{mode}'" for verb in ("delete", "update"))
        self.spark(
            f"CREATE TABLE {self.main} (id int, day int, v int) USING iceberg PARTITIONED BY (day)"
            f" TBLPROPERTIES ('format-version' = '{version}' {modes})"
        )
        self.insert(self.main, 10, 11, 20, 21)
        self.fork()

    def fork(self):
        self.server.ask("branch", "delete", BRANCH)
        self.server.ask("branch", "create", BRANCH)

    def insert(self, name, *ids):
        rows = ", ".join(f"({id}, {id // 10}, 0)" for id in ids)
        self.spark(f"INSERT INTO {name} SELECT /*+ COALESCE(1) */ * FROM VALUES {rows}")

    def merge(self):
        assert self.server.ask("merge", BRANCH, "--into", "main")["merged_tables"] == [self.main]

    def conflict(self):
        return self.server.cli("merge", BRANCH, "--into", "main").stderr

    def values(self):
        """Morag's own reader must agree."""
        query = f"SELECT id, v FROM {self.main} ORDER BY id"
        rows = self.spark(query)
        assert [tuple(row.values()) for row in self.server.ask("sql", query)] == rows
        assert len(dict(rows)) == len(rows)
        return dict(rows)

    def row_ids(self):
        found = dict(self.spark(f"SELECT id, _row_id FROM {self.main}"))
        assert len(set(found.values()) - {None}) == len(found)
        return found


@pytest.mark.parametrize("mode", MODES)
def test_deletes_and_updates_merge_and_spark_goes_on_writing(lake, mode):
    table, spark = Table(lake, *MODES[mode]), lake.spark
    spark(f"DELETE FROM {table.main} WHERE id = 10")
    table.insert(table.main, 12)
    spark(f"UPDATE {table.dev} SET v = 1 WHERE id = 20")
    table.insert(table.dev, 30, 31)
    has_row_ids = MODES[mode][0] == 3
    before = table.row_ids() if has_row_ids else {}

    table.merge()

    assert table.values() == {11: 0, 12: 0, 20: 1, 21: 0, 30: 0, 31: 0}
    spark(f"UPDATE {table.main} SET v = 2 WHERE id IN (21, 30)")
    table.insert(table.main, 32)
    options = "options => map('rewrite-all', 'true')"
    spark(f"CALL lake.system.rewrite_data_files(table => '{table.main}', {options})")
    assert table.values() == {11: 0, 12: 0, 20: 1, 21: 2, 30: 2, 31: 0, 32: 0}
    if has_row_ids:
        assert before.items() <= table.row_ids().items()


@pytest.mark.parametrize("mode", MODES)
def test_a_delete_merges_with_an_append_to_its_partition_and_reverts(lake, mode):
    table = Table(lake, *MODES[mode])
    table.insert(table.main, 12)
    lake.spark(f"DELETE FROM {table.dev} WHERE id = 10")

    table.merge()

    assert list(table.values()) == [11, 12, 20, 21]
    merge = lake.server.head("main")
    table.insert(table.main, 13)
    lake.server.ask("revert", merge, "--on", "main")
    assert list(table.values()) == [10, 11, 12, 13, 20, 21]
    if MODES[mode][0] == 3:
        table.row_ids()


def test_rows_rewritten_under_row_ids_that_main_has_used_conflict(lake):
    table = Table(lake, 3)
    table.insert(table.main, 12)
    table.insert(table.dev, 30, 31)
    lake.spark(f"DELETE FROM {table.dev} WHERE id = 30")

    assert "row IDs" in table.conflict()


@pytest.mark.parametrize("mode", ["static", "dynamic"])
def test_two_overwrites_of_one_new_day_conflict(lake, mode):
    table = Table(lake)
    lake.spark(f"SET spark.sql.sources.partitionOverwriteMode = {mode}")
    for name, id in [(table.main, 30), (table.dev, 31)]:
        lake.spark(f"INSERT OVERWRITE {name} PARTITION (day = 3) VALUES ({id}, 0)")

    assert "overwrote partition day=3" in table.conflict()


def test_a_replaced_table_conflicts_with_a_changed_one(lake):
    table = Table(lake)
    table.insert(table.main, 12)
    lake.spark(f"REPLACE TABLE {table.dev} USING iceberg AS SELECT 1 id, 1 day, 1 v")

    assert "the source replaced the table" in table.conflict()
    replaced = lake.server.iceberg(BRANCH).load_table(table.main)
    replaced.maintenance.expire_snapshots().by_id(replaced.snapshots()[0].snapshot_id).commit()
    assert "the source replaced the table" in table.conflict()


@pytest.mark.parametrize("version", [2, 3])
def test_an_upgrade_of_the_format_merges_with_an_append(lake, version):
    table = Table(lake, 1)
    table.insert(table.main, 12)
    table.insert(table.dev, 13)
    lake.spark(f"ALTER TABLE {table.dev} SET TBLPROPERTIES ('format-version' = '{version}')")

    table.merge()

    lake.spark(f"DELETE FROM {table.main} WHERE id = 10")
    assert list(table.values()) == [11, 12, 13, 20, 21]
    if version == 3:
        table.row_ids()


def test_sparks_incremental_reader_sees_each_append_once(lake):
    table = Table(lake)
    ((start,),) = lake.spark(f"SELECT snapshot_id FROM {table.main}.snapshots")
    for round in (2, 5):
        table.insert(table.main, 10 + round)
        table.insert(table.dev, 11 + round)
        table.insert(table.dev, 12 + round)
        table.merge()

    lake.spark(
        f"CALL lake.system.create_changelog_view(table => '{table.main}',"
        f" changelog_view => 'changes', options => map('start-snapshot-id', '{start}'))"
    )
    found = lake.spark("SELECT id, _change_type FROM changes ORDER BY _change_ordinal")
    assert found == [(id, "INSERT") for id in range(12, 18)]


def test_flinks_equality_deletes_spare_what_main_has_appended(lake, tmp_path):
    table = Table(lake)
    table.main, table.dev = "a.keyed", f"a.`keyed@{BRANCH}`"
    lake.spark("CREATE TABLE a.keyed (id int NOT NULL, day int, v int) USING iceberg")
    lake.spark("ALTER TABLE a.keyed SET IDENTIFIER FIELDS id")
    table.insert(table.main, 10, 11)
    table.fork()
    with sql.flink(documented.example("Flink", lake.server, lake.token), tmp_path) as flink:
        for rows in ("(10, 1, 1), (12, 1, 1)", "(12, 1, 2)"):
            flink(f"INSERT INTO a.keyed /*+ OPTIONS('upsert-enabled' = 'true') */ VALUES {rows}")
    table.insert(table.main, 12, 13)
    (diff,) = lake.server.ask("diff", "main~1", BRANCH, "--rows")["tables"]
    assert [diff["rows"][name] for name in ("key", "added", "changed")] == [["id"], 1, 1]

    table.merge()

    lake.spark("DELETE FROM a.keyed WHERE id = 11")
    query, expected = (
        "SELECT id, v FROM a.keyed ORDER BY id, v",
        [(10, 1), (12, 0), (12, 2), (13, 0)],
    )
    assert lake.spark(query) == expected
    assert [tuple(row.values()) for row in lake.server.ask("sql", query)] == expected
