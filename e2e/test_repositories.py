"""Repositories keep histories, rules and storage apart."""

import pytest
from pyiceberg.catalog import load_catalog
from pyiceberg.exceptions import BadRequestError

from harness import tables
from harness.server import ADMIN_TOKEN


def catalog_of(server, repo, token=ADMIN_TOKEN):
    return load_catalog(
        "morag", type="rest", uri=f"{server.url}/iceberg", warehouse=repo, token=token
    )


def test_a_repository_has_its_own_warehouse_and_keeps_its_old_tables(server_on_s3, minio, tmp_path):
    server, bucket = server_on_s3, minio.new_warehouse()["MORAG_WAREHOUSE"]
    server.ask("repo", "create", "eu", "--warehouse", bucket)
    eu = catalog_of(server, "eu")
    tables.create(eu, "a.old", 1)
    server.ask("repo", "set-warehouse", "eu", str(tmp_path))
    tables.create(eu, "a.new", 2)
    server.crash_and_restart()

    tables.append(eu, "a.old", 3)
    assert (tables.read(eu, "a.old"), tables.read(eu, "a.new")) == ([1, 3], [2])
    assert eu.load_table("a.old").location().startswith(bucket)
    assert eu.load_table("a.new").location().startswith(f"file://{tmp_path}/")

    server.iceberg().create_namespace("a")
    with pytest.raises(BadRequestError, match="not a plain path under"):
        server.iceberg().create_table("a.t", tables.IDS, location=f"{bucket}/t")
    for warehouse, cause in [
        (f"{bucket}/inside", "overlaps storage of the repository eu"),
        (f"{server.warehouse}/a", "other repositories use"),
        ("s3://no-such-bucket", "NoSuchBucket"),
        ("relative", "absolute path"),
    ]:
        assert cause in server.cli("repo", "create", "us", "--warehouse", warehouse).stderr
    assert len(server.ask("repo", "list")) == 2


def test_deleting_one_takes_its_name_and_leaves_its_files_and_its_audit_log(
    server_on_each_database,
):
    server = server_on_each_database
    tables.create(server.iceberg(), "a.t", 1)
    server.ask("repo", "create", "eu")
    ann = server.user("ann")
    server.ask("--repo", "eu", "rule", "allow", "ann", "admin:*")
    token = server.ask("--repo", "eu", "token", "create", "t", "--grant", "writer:*")["secret"]
    tables.create(catalog_of(server, "eu", token), "secret.t", 2)
    old_head = server.ask("--repo", "eu", "log")[0]["id"]
    assert [repo["name"] for repo in server.ask("repo", "list", token=ann)] == ["eu"]
    files = set(server.folder.rglob("*.parquet"))

    assert (
        "confirm it with its name" in server.cli("repo", "delete", "eu", "--confirm", "EU").stderr
    )
    assert (
        "cannot be deleted"
        in server.cli("repo", "delete", "default", "--confirm", "default").stderr
    )
    server.ask("repo", "delete", "eu", "--confirm", "eu")
    server.ask("repo", "create", "eu")

    assert (server.ask("--repo", "eu", "log"), server.ask("repo", "list", token=ann)) == ([], [])
    assert "no commit" in server.cli("--repo", "eu", "log", old_head).stderr
    assert "not valid" in server.cli("--repo", "eu", "log", token=token).stderr
    assert (set(server.folder.rglob("*.parquet")), tables.read(server.iceberg(), "a.t")) == (
        files,
        [1],
    )
    server.ask("--repo", "eu", "rule", "allow", "ann", "admin:*")
    commits = ("--repo", "eu", "audit", "--text", "commit")
    assert (len(server.ask(*commits)), server.ask(*commits, token=ann)) == (3, [])


def test_one_repositorys_admin_cannot_open_anothers_table(server_on_each_storage):
    server = server_on_each_storage
    tables.create(server.iceberg(), "hr.salaries", 1)
    file = server.iceberg().load_table("hr.salaries").metadata_location
    server.ask("repo", "create", "other")
    eve = server.user("eve")
    server.ask("rule", "allow", "eve", "admin:*", "--repo", "other")
    pointer = {"metadata_location": file, "schema_id": 0, "spec_id": 0, "sort_order_id": 0}

    def register(source):
        body = {"entries": [{"key": "a.b", "source": source}]}
        return server.http("POST", "/morag/v1/repos/other/register", eve, json=body)

    assert register({"metadata_location": file}).status_code == 403
    assert register({"table": pointer}).status_code == 200
    assert server.http("GET", "/morag/v1/repos/other/table?key=a.b", eve).status_code == 403
