"""Protected branches, through every door."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import tables
from harness.nessie import Nessie, key, namespace
from harness.server import ADMIN_TOKEN, REPO, new_postgres_database

CHANGE = {"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "v"}}]}


@pytest.fixture
def lake(server_on_each_database):
    server = server_on_each_database
    tables.create(server.iceberg(), "a.t", 1)
    for branch in ("prod", "dev"):
        server.ask("branch", "create", branch)
    tables.append(server.iceberg("dev"), "a.t", 2)
    server.ask("protect", "prod")
    return server


def test_not_even_an_administrator_gets_round_it(lake):
    nessie, head = Nessie(lake.url, ADMIN_TOKEN), lake.head("prod")
    table = {"identifier": {"namespace": ["a"], "name": "t"}, **CHANGE}
    old = nessie.content("prod", "a.t")
    resolved = {
        "key": key("a.t"),
        "expectedTargetContent": old,
        "resolvedContent": {**old, "metadataLocation": "x"},
    }
    at_head = nessie.at_head("prod")

    for response in (
        lake.http("POST", "/iceberg/v1/prod/namespaces/a/tables/t", json=CHANGE),
        lake.http("POST", "/iceberg/v1/dev/namespaces/a/tables/t@prod", json=CHANGE),
        lake.http("POST", "/iceberg/v1/prod/transactions/commit", json={"table-changes": [table]}),
        lake.http("DELETE", "/iceberg/v1/prod/namespaces/a/tables/t"),
        lake.http("POST", f"{REPO}/cherry-pick", json={"commit": "dev", "on": "prod"}),
        lake.http("POST", f"{REPO}/register", json={"branch": "prod", "entries": []}),
        lake.http("DELETE", f"{REPO}/refs/prod"),
        lake.http("DELETE", "/api/v1/namespaces/namespace/prod/a"),
        nessie.try_commit("prod", namespace("b")),
        nessie.call("PUT", at_head, nessie.reference("dev")),
        nessie.call("DELETE", at_head),
        nessie.call(
            "POST",
            f"{at_head}/history/transplant",
            {"fromRefName": "dev", "hashesToTransplant": [lake.head("dev")]},
        ),
        nessie.merge("dev", "prod", keyMergeModes=[resolved]),
    ):
        assert response.status_code == 403 and "prod is protected" in response.text, response.url
    assert lake.head("prod") == head

    lake.ask("unprotect", "prod")
    tables.append(lake.iceberg("prod"), "a.t", 3)


def test_a_maintainer_merges_and_undoes_with_an_audited_reason(lake):
    writer, maintainer = (lake.token(role, f"{role}:*") for role in ("writer", "maintainer"))
    merge = ("merge", "dev", "--into", "prod")
    assert "maintainer role for prod, which is protected" in lake.cli(*merge, token=writer).stderr
    lake.ask(*merge, token=maintainer)

    for undo, rows in [("revert prod --on prod", [1]), ("rollback prod --to prod~1", [1, 2])]:
        assert "maintainer role" in lake.cli(*undo.split(), "--reason", "x", token=writer).stderr
        assert "needs a reason" in lake.cli(*undo.split(), "--reason", " ", token=maintainer).stderr
        lake.ask(*undo.split(), "--reason", "bad prices", token=maintainer)
        assert tables.read(lake.iceberg("prod"), "a.t") == rows

    events = lake.ask("audit", "--text", "reason: BAD prices")
    assert [(e["actor"], e["action"]) for e in events] == [
        ("token:maintainer", "rollback"),
        ("token:maintainer", "revert"),
    ]


def test_a_pattern_covers_branches_yet_to_come(lake):
    lake.ask("protect", "release/*")
    assert (
        "maintainer role"
        in lake.cli("branch", "create", "release/1", token=lake.token("w", "writer:*")).stderr
    )
    assert lake.ask("branch", "create", "release/1")["is_protected"]
    assert "no branch or tag named prdo" in lake.cli("protect", "prdo").stderr
    assert [found["branches"] for found in lake.ask("protect")] == ["prod", "release/*"]


def test_no_commit_lands_after_another_server_has_confirmed_the_protection(new_server):
    database = new_postgres_database()
    one, other = (new_server("--database-url", database).start() for _ in range(2))

    def write(name):
        for number in range(2000):
            body = {"namespace": [f"{name}{number}"]}
            if (
                status := other.http("POST", "/iceberg/v1/main/namespaces", json=body).status_code
            ) != 200:
                return status

    with ThreadPoolExecutor(8) as pool:
        writers = pool.map(write, "abcdefgh")
        while len(one.ask("log")) < 10:
            pass
        one.http("POST", f"{REPO}/protections", json={"branches": "main"})
        head = one.head("main")
        assert set(writers) == {403}
    assert one.head("main") == head


def test_storage_is_read_only_on_a_protected_branch(server_on_s3):
    tables.create(server_on_s3.iceberg(), "a.t", 1)
    server_on_s3.ask("protect", "main")
    with pytest.raises(OSError, match="ACCESS_DENIED"):
        tables.append(server_on_s3.iceberg(), "a.t", 2)
