"""Moving in. engines/test_real_nessie.py imports from a real, running Nessie."""

import hashlib
import json
import zipfile

import pytest
from playwright.sync_api import expect

from harness import tables
from harness.nessie import Nessie, put, table
from harness.server import ADMIN_TOKEN


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protobuf, from pairs of a field number and a number, text or bytes."""
    encoded = b""
    for number, value in fields:
        data = value.encode() if isinstance(value, str) else value
        is_number = isinstance(data, int)
        encoded += varint(number << 3 | (0 if is_number else 2))
        encoded += varint(data) if is_number else varint(len(data)) + data
    return encoded


def stream(messages):
    return b"".join(varint(len(one)) + one for one in messages)


def digest(name):
    return hashlib.sha256(name.encode()).digest()


def commit(name, day, parents, **contents):
    def operation(key, location):
        stored_key = (2, "M\0" + key.replace("_", "\1") + "\0C")
        if location is None:
            return message((1, 1), stored_key)
        return message(stored_key, (5, json.dumps(table(location, f"id-{key}"))))

    headers = {"date": f"2024-01-{day:02}T10:00:00.123456789Z", "author": "ann", "committer": "etl"}
    return message(
        (1, digest(name)),
        (3, digest(parents[0])),
        *((4, digest(parent)) for parent in parents[1:]),
        *((6, operation(key, location)) for key, location in contents.items()),
        (8, name),
        *((9, message((1, k), (2, v))) for k, v in {**headers, "job": name}.items()),
    )


def export():
    """Children come before their parents, and namespaces are implicit, as in old repositories."""
    commits = [
        commit("merge", 4, ["ours", "theirs"], n_b="b1"),
        commit("later", 5, ["theirs"], n_b="b2"),
        commit("theirs", 2, ["first"], n_b="b1"),
        commit("ours", 3, ["first"], n_a=None),
        commit("first", 1, ["empty"], n_a="a1"),
        commit("abandoned", 1, ["lost"]),
    ]
    refs = {"refs/heads/trunk": "merge", "refs/heads/etl/x": "later", "refs/tags/v1": "first"}
    return {
        "commits-00000001": stream(commits[:2]),
        "commits-00000002": stream(commits[2:]),
        "named-refs-00000001": stream(
            message((2, ref), (3, digest(to))) for ref, to in refs.items()
        ),
        "repository-description": message((5, "trunk")),
        "export-metadata": message(
            (2, 3),
            (3, len(refs)),
            (4, len(commits)),
            (5, "named-refs-00000001"),
            (6, "commits-00000001"),
            (6, "commits-00000002"),
        ),
    }


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return str(path)


def test_an_export_keeps_its_refs_authors_times_and_hashes(
    server_on_each_database, tmp_path, new_tab
):
    server = server_on_each_database
    nessie, archive = Nessie(server.url, ADMIN_TOKEN), zipped(tmp_path / "export.zip", export())
    assert server.ask("import", "nessie", archive, "--dry-run")["commits"] == 5
    assert len(server.ask("branch", "list")) == 1

    assert server.cli("import", "nessie", archive).stdout == "Imported 5 commits and 3 refs\n"

    log = [entry["commitMeta"] for entry in nessie.read("-", "history")["logEntries"]]
    assert [meta["message"] for meta in log] == ["merge", "ours", "first"]
    assert (log[0]["authors"], log[0]["committer"]) == (["ann"], "etl")
    assert log[0]["commitTime"] == "2024-01-04T10:00:00.123456Z"
    assert log[0]["allProperties"] == {"job": ["merge"]}
    assert nessie.locations(f"trunk@{digest('first').hex()}") == {"n.a": "a1"}
    assert nessie.locations("trunk*2024-01-03T12:00:00Z") == {}
    assert server.subjects(digest("theirs").hex()[:10]) == ["theirs", "first"]
    page = new_tab(server).open(server.sign_in_link)
    page.get_by_role("link", name="Branches", exact=True).click()
    expect(page.get_by_role("row", name="trunk").last).to_contain_text("default branch")

    # The merge is known as one, and an old hash still serves as the expected one.
    body = {"fromRefName": "etl/x", "fromHash": digest("later").hex()}
    nessie.ask("POST", f"trees/trunk@{digest('merge').hex()}/history/merge", body)
    assert nessie.locations("trunk") == {"n.b": "b2"}
    assert (
        "trunk has history that the import would hide"
        in server.cli("import", "nessie", archive).stderr
    )


def test_a_folder_imports_like_its_zip_and_a_second_run_changes_nothing(server, tmp_path):
    for name, data in export().items():
        (tmp_path / name).write_bytes(data)
    server.ask("import", "nessie", str(tmp_path))
    before = server.ask("branch", "list")

    server.ask("import", "nessie", zipped(tmp_path / "export.zip", export()))

    assert server.ask("branch", "list") == before


def test_an_import_never_replaces_other_history(server, new_server):
    first, second = (new_server("--no-auth").start() for _ in range(2))
    for source, name in [(first, "a"), (second, "b")]:
        Nessie(source.url).set("main", name, "v")
    server.ask("import", "nessie", first.url)
    server.ask("tag", "create", "release")
    before = server.ask("branch", "list"), server.ask("tag", "list")

    assert "main has history" in server.cli("import", "nessie", second.url).stderr
    Nessie(first.url).set("main", "a", "w")
    Nessie(first.url).fork("release", kind="TAG")
    assert "release has history" in server.cli("import", "nessie", first.url, "--dry-run").stderr
    assert (server.ask("branch", "list"), server.ask("tag", "list")) == before


def test_a_commit_larger_than_an_ordinary_request_imports(server, tmp_path):
    big = commit("big", 1, ["empty"], **{f"t{n}": "x" * 100_000 for n in range(180)})
    files = {
        "commits": stream([big]),
        "refs": stream([message((2, "refs/heads/main"), (3, digest("big")))]),
        "repository-description": b"",
        "export-metadata": message((2, 3), (3, 1), (4, 1), (5, "refs"), (6, "commits")),
    }
    server.ask("import", "nessie", zipped(tmp_path / "export.zip", files))
    assert server.ask("log")[0]["changes"]["added"] == 180


def test_a_truncated_or_foreign_archive_imports_nothing(server, tmp_path):
    whole = export()
    archive = tmp_path / "export.zip"

    def refusal():
        done = server.cli("import", "nessie", str(archive))
        assert done.returncode == 1
        return done.stderr

    loop = [commit("merge", 1, ["later"]), commit("later", 1, ["merge"])]
    orphans = [commit("merge", 1, ["unknown"]), commit("later", 1, ["first"])]
    for files, cause in [
        ({"photo.jpg": b"jpeg"}, "not a whole Nessie export"),
        ({**whole, "commits-00000001": whole["commits-00000001"][:-9]}, "cut short"),
        ({**whole, "commits-00000001": b""}, "cut short"),
        ({**whole, "commits-00000001": stream(loop)}, "its own ancestor"),
        ({**whole, "commits-00000001": stream(orphans)}, "is missing"),
        ({**whole, "export-metadata": message((2, 1))}, "export version 1"),
        ({**whole, "export-metadata": message((2, 3), (6, "../x"))}, "outside itself"),
    ]:
        zipped(archive, files)
        assert cause in refusal()
    zipped(archive, whole)
    archive.write_bytes(archive.read_bytes()[:-30])
    assert "not a whole ZIP file" in refusal()

    zipped(archive, whole)
    writer = server.token("writer", "writer:*")
    assert "admin role" in server.cli("import", "nessie", str(archive), token=writer).stderr
    assert len(server.ask("branch", "list")) == 1
    assert "there is no commit" in server.cli("log", digest("first").hex()).stderr


@pytest.fixture
def source(new_server):
    other = new_server().start()
    tables.create(other.iceberg(), "a.b.t", 1, 2)
    tables.create(other.iceberg(), "c.with space", 3)
    other.iceberg().update_namespace_properties("c", updates={"owner": "ann"})
    return other


def test_a_rest_catalog_is_registered_in_one_commit_without_copying(server, source):
    command = ["import", "catalog", f"{source.url}/iceberg"]
    assert "set MORAG_SOURCE_TOKEN" in server.cli(*command).stderr
    command += ["--source-token", ADMIN_TOKEN]
    preview = server.cli(*command, "--dry-run").stdout
    assert preview.startswith("Dry run: would register 2 tables and 0 views on main\n")
    assert server.subjects("main") == []

    server.ask(*command)

    assert server.ask(*command)["commit"] is None
    assert server.subjects("main") == ["Register 2 tables"]
    assert not (server.folder / "morag-data/warehouse").exists()
    assert server.iceberg().load_namespace_properties("c") == {"owner": "ann"}
    tables.append(server.iceberg(), "a.b.t", 4)
    assert tables.read(server.iceberg(), "a.b.t") == [1, 2, 4]
    assert tables.read(server.iceberg(), "c.with space") == [3]
    assert "Table already exists: a.b.t" in server.cli(*command).stderr


def test_a_list_of_locations_registers_tables_and_views(server, source, tmp_path):
    sql = {"type": "sql", "sql": "SELECT 1", "dialect": "spark"}
    versions = [{"version-id": 2, "schema-id": 5, "representations": [sql]}]
    view = {"view-uuid": "u", "current-version-id": 2, "versions": versions}
    (tmp_path / "view.json").write_text(json.dumps(view))
    location = source.iceberg().load_table("a.b.t").metadata_location
    rows = f"name,metadata_location\nx.y.t,{location}\nx.v,{tmp_path}/view.json\n"
    listing = tmp_path / "tables.csv"
    nessie = Nessie(server.url, ADMIN_TOKEN)
    nessie.commit("main", put("taken", table("t")))

    for extra, cause in [
        (f"x.bad,{listing}\n", "it is not Iceberg metadata"),
        (f"x.bad,{tmp_path}/absent.json\n", "no such file"),
        (f"x.y.t,{location}\n", "listed twice"),
        (f"taken.t,{location}\n", "Table with same name already exists: taken"),
    ]:
        listing.write_text(rows + extra)
        assert cause in server.cli("import", "catalog", str(listing)).stderr
    assert len(server.subjects("main")) == 1
    listing.write_text(rows)
    server.ask("import", "catalog", str(listing))

    assert tables.read(server.iceberg(), "x.y.t") == [1, 2]
    stored = nessie.content("main", "x.v")
    assert (stored["versionId"], stored["schemaId"], stored["sqlText"]) == (2, 5, "SELECT 1")
