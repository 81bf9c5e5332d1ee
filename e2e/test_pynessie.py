"""pynessie, which speaks version 1 and refuses any field that it does not know."""

import json
import subprocess

import pytest
from pynessie import init
from pynessie.error import NessieConflictException, NessieReferenceNotFoundException
from pynessie.model import ContentKey, Delete, IcebergTable, Put

from harness import tables
from harness.server import environment

ORDERS = ContentKey(["sales", "orders"])


@pytest.fixture
def token(server, monkeypatch, tmp_path):
    monkeypatch.setenv("NESSIEDIR", str(tmp_path))
    tables.create(server.iceberg(), "sales.orders", 1)
    return server.token("job", "maintainer:*")


def test_the_library(server, token):
    settings = {"endpoint": f"{server.url}/api/v1", "auth.type": "bearer", "auth.token": token}
    client = init(config_dict=settings)
    main = client.get_reference("main")
    branch = client.create_branch("feat/x", "main", main.hash_)
    dotted = ContentKey(["sales", "v1.2"])

    put = Put(dotted, IcebergTable(None, "somewhere", 1, 2, 3, 4))
    head = client.commit("feat/x", branch.hash_, "Add", "ann", put).hash_

    assert client.get_content("feat/x", dotted).metadata_location == "somewhere"
    assert client.get_content("main", ORDERS).snapshot_id > 0
    assert [entry.name.elements for entry in client.list_keys("feat/x").entries][
        -1
    ] == dotted.elements
    assert [diff.content_key for diff in client.get_diff("main", "feat/x").diffs] == [dotted]
    with pytest.raises(NessieConflictException):
        client.commit("feat/x", branch.hash_, "Again", "ann", put)

    assert client.merge("feat/x", "main").was_applied
    log = list(client.get_log("main", fetch_all=True))
    assert [entry.commit_meta.author for entry in log] == ["token:job", "admin", "admin", "admin"]
    assert log[0].operations[0].key == dotted

    dropped = client.commit("feat/x", head, "Drop", "ann", Delete(dotted)).hash_
    client.cherry_pick("main", "feat/x", None, dropped)
    assert server.subjects("main")[0] == "Drop"
    client.create_tag("v1", "main", main.hash_)
    client.assign_branch("main", "v1")
    assert server.head("main") == main.hash_
    assert len(client.list_references(fetch_all=True).references) == 3
    client.delete_branch("feat/x", dropped)
    with pytest.raises(NessieReferenceNotFoundException):
        client.get_reference("feat/x")


def test_the_nessie_command(server, token):
    def nessie(*args, stdin=None):
        command = ["nessie", "--json", "--endpoint", f"{server.url}/api/v1", "--auth-token", token]
        done = subprocess.run(
            [*command, *args], input=stdin, env=environment({}), capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout) if done.stdout.strip().startswith(("[", "{")) else None

    nessie("branch", "dev")
    content = {"type": "ICEBERG_TABLE", "id": None, "metadataLocation": "m", "snapshotId": 1}
    content |= {"schemaId": 0, "specId": 0, "sortOrderId": 0}
    commit = ["--ref", "dev", "-c", server.head("dev"), "-m", "Add", "--author", "bob", "--stdin"]
    nessie("content", "commit", *commit, "sales.new", stdin=json.dumps(content))

    assert [entry["message"] for entry in nessie("log", "dev", "--author", "bob")] == ["Add"]
    listed = nessie("content", "list", "--ref", "dev", "--type", "ICEBERG_TABLE")
    assert [entry["name"]["elements"][1] for entry in listed] == ["new", "orders"]
    assert len(nessie("diff", "main", "dev")["diffs"]) == 1

    nessie("merge", "dev", "--branch", "main", "--condition", server.head("main"))
    assert nessie("content", "view", "--ref", "main", "sales.new")[0]["metadataLocation"] == "m"
    nessie("tag", "v1", "main")
    nessie("branch", "--delete", "dev")
    assert [branch["name"] for branch in nessie("branch", "--list")] == ["main"]
    assert server.head("v1") == server.head("main")
