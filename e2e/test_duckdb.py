"""DuckDB's Iceberg extension."""

import duckdb
import pytest

from harness import documented, tables
from harness.documented import BRANCH
from harness.minio import ACCESS_KEY, SECRET_KEY
from harness.sql import duck


def settings_for(server):
    server.ask("branch", "create", BRANCH)
    return documented.example("DuckDB", server, server.token("duckdb", "writer:etl/*"))


def test_duckdb_writes_two_tables_in_one_commit(server_on_each_storage):
    server = server_on_each_storage
    sql, branch = duck(settings_for(server)), server.iceberg(BRANCH)
    sql("CREATE SCHEMA lake.a")
    sql("CREATE TABLE lake.a.x AS SELECT 0::bigint AS id")
    tables.create(branch, "a.y")
    tables.append(branch, "a.x", 1)
    for row in range(2, 8):
        sql(f"INSERT INTO lake.a.x VALUES ({row})")

    sql("BEGIN; INSERT INTO lake.a.y FROM lake.a.x; INSERT INTO lake.a.x VALUES (8); COMMIT")

    assert server.subjects(BRANCH)[0] == "Change 2 tables"
    assert (tables.read(branch, "a.x"), tables.read(branch, "a.y")) == ([*range(9)], [*range(8)])


def test_duckdb_deletes_rows_in_local_files(server):
    sql = duck(settings_for(server))
    tables.create(server.iceberg(BRANCH), "a.t", 1, 2)
    sql("DELETE FROM lake.a.t WHERE id = 1")
    assert tables.read(server.iceberg(BRANCH), "a.t") == [2]


def test_duckdb_needs_keys_of_its_own_to_delete_rows_on_s3(server_on_s3, minio):
    settings = settings_for(server_on_s3)
    tables.create(server_on_s3.iceberg(BRANCH), "a.t", 1, 2)
    with pytest.raises(duckdb.HTTPException, match="Access Denied"):
        duck(settings)("DELETE FROM lake.a.t WHERE id = 1")

    sql = duck(settings.replace("SECRET morag\n", "SECRET morag, ACCESS_DELEGATION_MODE 'none'"))
    sql(
        f"CREATE SECRET (TYPE s3, KEY_ID '{ACCESS_KEY}', SECRET '{SECRET_KEY}', URL_STYLE 'path',"
        f" ENDPOINT '{minio.url.removeprefix('http://')}', USE_SSL false)"
    )
    sql("DELETE FROM lake.a.t WHERE id = 1")
    assert tables.read(server_on_s3.iceberg(BRANCH), "a.t") == [2]
