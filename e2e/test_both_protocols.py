"""A table is the same table through Nessie's API and through Iceberg REST."""

import gzip
import json
from pathlib import Path

import pytest
from pyiceberg.exceptions import BadRequestError, ForbiddenError
from pyiceberg.table import StaticTable
from pyiceberg.types import StringType

from harness import tables
from harness.nessie import Nessie, namespace, put, table
from harness.server import ADMIN_TOKEN


def copy_metadata(content, folder, **changes):
    """A metadata file such as another client would write, and content that points at it."""
    metadata = json.loads(Path(content["metadataLocation"].removeprefix("file://")).read_text())
    path = folder / "metadata/00007-copy.gz.metadata.json"
    path.parent.mkdir(parents=True)
    path.write_bytes(
        gzip.compress(json.dumps({**metadata, "location": str(folder), **changes}).encode())
    )
    return {**content, "id": None, "metadataLocation": f"file:{path}"}


def test_what_rest_commits_nessie_clients_see(server):
    nessie, catalog = Nessie(server.url, ADMIN_TOKEN), server.iceberg()
    tables.create(catalog, "a.t", 1)
    first = nessie.content("main", "a.t")
    tables.append(catalog, "a.t", 2)

    content = nessie.content("main", "a.t")
    direct = StaticTable.from_metadata(content["metadataLocation"])
    assert content["id"] == first["id"]
    assert content["snapshotId"] == direct.current_snapshot().snapshot_id
    assert direct.scan().to_arrow().num_rows == 2

    # Nessie's clients take the current snapshot from the content, not from the file.
    nessie.commit("main", put("a.t", {**content, "snapshotId": first["snapshotId"]}))
    assert tables.read(catalog, "a.t") == [1]
    tables.append(catalog, "a.t", 3)
    assert tables.read(catalog, "a.t") == [1, 3]


def test_what_a_nessie_client_commits_rest_clients_can_read_and_write(server):
    nessie, catalog = Nessie(server.url, ADMIN_TOKEN), server.iceberg()
    tables.create(catalog, "a.t", 1)
    changes = {"properties": {"gc.enabled": "true", "nessie.commit.id": "stale"}, "extra": [1]}
    folder = server.folder / "morag-data/warehouse/native"
    nessie.commit(
        "main", put("a.u", copy_metadata(nessie.content("main", "a.t"), folder, **changes))
    )

    assert catalog.load_table("a.u").properties == {
        "gc.enabled": "false",
        "write.metadata.delete-after-commit.enabled": "false",
        "write.data.path": f"{folder}/_morag/data",
        "write.metadata.path": f"{folder}/_morag/metadata",
    }
    tables.append(catalog, "a.u", 2)

    assert tables.read(catalog, "a.u") == [1, 2]
    written = Path(nessie.content("main", "a.u")["metadataLocation"].removeprefix("file://"))
    assert (written.parent, written.name[:5]) == (folder / "_morag/metadata", "00008")
    assert json.loads(written.read_text())["extra"] == [1]


def test_a_pointer_opens_only_the_tables_own_location(new_server, tmp_path):
    server = new_server("--allow-location", str(tmp_path / "allowed")).start()
    admin = Nessie(server.url, ADMIN_TOKEN)
    tables.create(server.iceberg(), "hr.pay", 1)
    admin.commit("main", namespace("sales"))
    secret = admin.content("main", "hr.pay")
    home = Path(server.iceberg().load_table("hr.pay").location().removeprefix("file://"))
    token = server.token("sales", "writer:main:sales.*")
    writer, catalog = Nessie(server.url, token), server.iceberg("main", token)
    aimed_at_home = copy_metadata(secret, tmp_path / "allowed/aimed", location=str(home))

    for stray in (home.parent / "x.json", home / "data/x.json"):
        stray.parent.mkdir(exist_ok=True)
        stray.write_text("{}")

    for name, content, cause in [
        ("same", {**secret, "id": None}, "overlaps another table's"),
        ("above", table(f"{home.parent}/x.json"), "overlaps another table's"),
        ("inside", table(f"{home}/data/x.json"), "overlaps another table's"),
        (
            "outside",
            copy_metadata(secret, tmp_path / "outside"),
            "outside the repository's storage",
        ),
    ]:
        writer.commit("main", put(f"sales.{name}", content))
        # An administrator's read does not open it either.
        for reader in (server.iceberg(), catalog):
            with pytest.raises(ForbiddenError, match=cause):
                reader.load_table(f"sales.{name}")
    with pytest.raises(ForbiddenError, match="overlaps"):
        catalog.create_table("sales.created", tables.IDS, location=str(home))

    # Nor does an administrator's rename, or commit.
    admin.rename("main", "sales.same", "sales.renamed")
    writer.commit("main", put("sales.aimed", aimed_at_home))
    with pytest.raises(ForbiddenError, match="overlaps"):
        catalog.load_table("sales.renamed")
    for client in (catalog, server.iceberg()):
        with pytest.raises(ForbiddenError, match="overlaps"):
            client.load_table("sales.aimed").transaction().set_properties(
                k="v"
            ).commit_transaction()

    admin.commit("main", put("sales.shared", {**secret, "id": None}))
    assert tables.read(catalog, "sales.shared") == [1]


def test_a_bad_pointer_is_named_and_fences_nothing_off(server):
    token = server.token("writer", "writer:*")
    nessie, catalog = Nessie(server.url, token), server.iceberg("main", token)
    tables.create(catalog, "a.t", 1)
    nowhere = table(f"{server.folder}/morag-data/warehouse/fin/v1.metadata.json")
    wrong_snapshot = {**nessie.content("main", "a.t"), "snapshotId": 7}
    nessie.commit("main", put("a.nowhere", nowhere), put("a.t", wrong_snapshot))

    for name, cause in [
        ("a.nowhere", "there is no file"),
        ("a.t", "cannot read .* there is no snapshot 7"),
    ]:
        with pytest.raises(BadRequestError, match=f"{name}: {cause}"):
            catalog.load_table(name)
    tables.create(catalog, "fin.ledger")


def test_a_forced_merge_never_lowers_a_tables_counters(server):
    nessie, main = Nessie(server.url, ADMIN_TOKEN), server.iceberg()
    tables.create(main, "a.t", 1)
    nessie.fork("dev")
    nessie.rename("dev", "a.t", "a.renamed")
    with main.load_table("a.t").update_schema() as update:
        update.add_column("undone", StringType())

    assert nessie.merge("dev", defaultKeyMergeMode="FORCE").ok

    merged = main.load_table("a.renamed")
    assert (merged.schema().column_names, merged.metadata.last_column_id) == (["id"], 2)


def test_views_and_unreadable_tables_do_not_break_the_ui(server, admin):
    view = {"type": "ICEBERG_VIEW", "metadataLocation": "v", "versionId": 1, "schemaId": 0}
    operations = [namespace("a"), put("a.v", view), put("a.remote", table("s3://bucket/t/m.json"))]
    Nessie(server.url, ADMIN_TOKEN).commit("main", *operations, message="")

    page = admin.open("/")
    page.get_by_role("link", name="(no message)").click()
    changes = page.get_by_role("list", name="Changes")
    changes.get_by_text("a.v", exact=True).wait_for()
    assert changes.get_by_role("link").all_inner_texts() == [
        "a",
        "a.remote",
        "See changes",
        "a.v",
        "See changes",
    ]
    changes.get_by_role("link", name="a.remote", exact=True).click()
    page.get_by_role("heading", name="remote", exact=True).wait_for()
    assert "outside the repository's storage" in page.get_by_role("alert").inner_text()
