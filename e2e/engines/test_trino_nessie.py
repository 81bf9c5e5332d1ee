"""Trino's Nessie catalog, which speaks version 1 with gzipped bodies."""

import pytest

from harness import documented, sql, tables


@pytest.fixture
def trino(server, tmp_path):
    server.ask("branch", "create", "etl/today")
    token = server.token("trino", "writer:etl/*")
    settings = documented.properties("Trino, as a Nessie catalog", server, token)
    with sql.trino({"lake": settings}, tmp_path) as trino:
        yield trino


def test_trino_writes_on_a_branch_and_shares_its_tables(server, trino):
    branch = server.iceberg("etl/today")
    trino("CREATE SCHEMA sales")
    trino("CREATE TABLE sales.draft (id bigint)")
    trino("INSERT INTO sales.draft VALUES 1, 2")
    trino("ALTER TABLE sales.draft RENAME TO sales.orders")
    assert trino("SELECT id FROM sales.orders ORDER BY id") == [(1,), (2,)]

    tables.append(branch, "sales.orders", 3)
    tables.create(branch, "sales.refunds", 9)
    trino("INSERT INTO sales.refunds SELECT sum(id) FROM sales.orders")
    assert trino("SHOW TABLES FROM sales") == [("orders",), ("refunds",)]
    assert server.iceberg().list_namespaces() == []

    server.ask("merge", "etl/today", "--into", "main")
    assert tables.read(server.iceberg(), "sales.refunds") == [6, 9]
    assert server.ask("log", "etl/today")[0]["meta"]["committer"] == "token:trino"
