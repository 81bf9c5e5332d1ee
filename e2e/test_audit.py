"""The audit log."""

import csv
import io
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness import tables
from harness.nessie import Nessie, namespace
from harness.server import REPO


def test_it_has_movements_changes_sign_ins_and_denials(server_on_each_database):
    server = server_on_each_database
    ann = server.user("ann", "writer:etl/*", "reader:main")
    server.ask("branch", "create", "etl/a", token=ann)
    tables.create(server.iceberg("etl/a", ann), "a.t")
    for _ in range(3):
        server.http("POST", "/iceberg/v1/main/namespaces", ann, json={"namespace": ["a"]})
    Nessie(server.url, ann).try_commit("main", namespace("a"))
    revoked = server.token("old", "reader:*")
    server.ask("token", "revoke", "old")
    server.cli("log", token=revoked)

    def found(*filters):
        return [f"{e['actor']} {e['action']} {e['target']}" for e in server.ask("audit", *filters)]

    assert found("--kind", "ref", "--actor", "ann") == ["ann commit branch etl/a"] * 2 + [
        "ann create branch etl/a"
    ]
    assert found("--kind", "admin") == [
        "admin revoke-token old",
        "admin create-token old",
        "admin create-rule ann",
    ]
    assert found("--kind", "sign-in") == ["ann sign-in password"]
    assert found("--kind", "denial", "--all") == [
        "token:old unauthenticated any request",
        f"ann forbidden POST /api/v2/trees/main@{server.head('main')}/history/commit",
        "ann forbidden POST /iceberg/v1/main/namespaces",
    ]
    assert found("--text", "%") == found("--text", "\\") == []
    time = server.ask("audit", "--text", "create-token")[0]["time"]
    assert found("--since", time, "--until", time) == ["admin create-token old"]


def test_an_export_is_whole_and_stays_text_in_a_spreadsheet(server):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", "007", "1-2", 'a",b', "a;=1+1", "ünï"]
    for name in names:
        server.http("POST", "/morag/v1/groups", json={"name": name})
    with closing(sqlite3.connect(server.folder / "morag-data/morag.db")) as database, database:
        database.executemany(
            "INSERT INTO audit_log VALUES (NULL, 1, 'ref', 'x', '', 'x', '', '')", [()] * 4100
        )

    text = server.cli("audit", "--all", "--csv").stdout

    rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
    assert [int(row["id"]) for row in rows] == list(range(len(rows), 0, -1)) and len(rows) > 4100
    shown = [row["target"] for row in reversed(rows) if row["action"] == "create-group"]
    assert shown == ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "'007", "'1-2", 'a",b', "a;'=1+1", "ünï"]
    assert len(server.ask("audit", "--all", "-n", "2500")) == 2500
    assert server.cli("audit", "--all", "--csv", "-n", "2500").stdout.count("\n") == 2501


@pytest.mark.parametrize("statement", ["DELETE FROM audit_log", "UPDATE audit_log SET actor = 'x'"])
def test_the_database_refuses_to_change_it(server_on_each_database, statement):
    server = server_on_each_database
    if server.args:
        done = subprocess.run(
            ["psql", server.args[1], "-c", statement], capture_output=True, text=True
        )
        assert "append-only" in done.stderr
        return
    with (
        closing(sqlite3.connect(server.folder / "morag-data/morag.db")) as database,
        pytest.raises(sqlite3.IntegrityError, match="append-only"),
    ):
        database.execute(statement)


def test_odd_text_is_recorded_not_refused(server_on_each_database):
    server = server_on_each_database
    tables.create(server.iceberg(), "a.t", 1)
    body = {"commit": "main", "on": "main", "reason": "a\0b\nc"}
    assert server.http("POST", f"{REPO}/revert", json=body).ok
    assert server.cli("audit", "-n", "1").stdout.endswith("reason: a\ufffdb c\n")
    assert server.http("GET", "/morag/v1/audit?actor=%00&text=%00").json()["events"] == []


def test_forged_requests_wrong_passwords_and_long_changes_are_logged_whole(server):
    ann, token = server.user("ann", "writer:*"), server.token("job", "reader:*")
    server.ask("token", "revoke", "job")
    server.http("POST", f"{REPO}/merge", None, cookies={"morag_session": ann}, json={})
    change = {"password": "another long one", "current_password": "wrong"}
    server.http("PUT", "/morag/v1/accounts/ann/password", ann, json=change)
    server.http("GET", f"{REPO}/log", token)
    server.ask("rule", "allow", "ann", *[f"reader:padding{n}" for n in range(600)], "admin:*")

    rule, revoked, password, forged = server.ask("audit", "--all")[:4]
    assert "admin:*" in rule["detail"]
    assert (revoked["actor"], revoked["repo"]) == ("token:job", "default")
    assert (password["actor"], password["target"]) == ("ann", "a change of password")
    assert (forged["actor"], "x-morag-csrf" in forged["detail"]) == ("ann", True)
