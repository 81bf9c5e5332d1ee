"""Trino's Nessie catalog, which speaks version 1 with gzipped bodies."""

import pytest
import requests

from harness import tables
from harness.jvm import engines, free_port, java_home, java_server


@pytest.fixture
def trino(server, tmp_path):
    server.ask("branch", "create", "etl/trino")
    home, port = engines() / "opt/trino-server", free_port()
    url = f"http://127.0.0.1:{port}"
    files = {
        "config.properties": {
            "node.environment": "test",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": port,
            "discovery.uri": url,
            "plugin.dir": tmp_path / "plugin",
        },
        "catalog/lake.properties": {
            "connector.name": "iceberg",
            "iceberg.catalog.type": "nessie",
            "iceberg.nessie-catalog.uri": f"{server.url}/api/v1",
            "iceberg.nessie-catalog.authentication.type": "BEARER",
            "iceberg.nessie-catalog.authentication.token": server.token("trino", "writer:etl/*"),
            "iceberg.nessie-catalog.ref": "etl/trino",
            "iceberg.nessie-catalog.default-warehouse-dir": server.warehouse,
        },
    }
    (tmp_path / "etc/catalog").mkdir(parents=True)
    for name, settings in files.items():
        (tmp_path / "etc" / name).write_text("".join(f"{k}={v}\n" for k, v in settings.items()))
    (tmp_path / "plugin").mkdir()
    (tmp_path / "plugin/iceberg").symlink_to(home / "plugin/iceberg")
    options = [
        "-Dconfig=etc/config.properties",
        "-Djdk.attach.allowAttachSelf=true",
    ]

    def sql(statement):
        headers = {"X-Trino-User": "test", "X-Trino-Catalog": "lake"}
        page = requests.post(f"{url}/v1/statement", statement, headers=headers, timeout=60).json()
        rows = []
        while "nextUri" in page:
            page = requests.get(page["nextUri"], headers=headers, timeout=60).json()
            rows += page.get("data", [])
        assert "error" not in page, page["error"]["message"]
        return rows

    def is_ready():
        return requests.get(f"{url}/v1/info", timeout=5).json().get("starting") is False

    main = ["-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"]
    with java_server(java_home(), [*options, *main], tmp_path, is_ready):
        yield sql


def test_trino_writes_on_a_branch_and_shares_its_tables(server, trino):
    branch = server.iceberg("etl/trino")
    trino("CREATE SCHEMA sales")
    trino("CREATE TABLE sales.draft (id bigint)")
    trino("INSERT INTO sales.draft VALUES 1, 2")
    trino("ALTER TABLE sales.draft RENAME TO sales.orders")
    assert trino("SELECT id FROM sales.orders ORDER BY id") == [[1], [2]]

    tables.append(branch, "sales.orders", 3)
    tables.create(branch, "sales.refunds", 9)
    trino("INSERT INTO sales.refunds SELECT sum(id) FROM sales.orders")
    assert trino("SHOW TABLES FROM sales") == [["orders"], ["refunds"]]
    assert server.iceberg().list_namespaces() == []

    server.ask("merge", "etl/trino", "--into", "main")
    assert tables.read(server.iceberg(), "sales.refunds") == [6, 9]
    assert server.ask("log", "etl/trino")[0]["meta"]["committer"] == "token:trino"
