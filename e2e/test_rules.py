"""Allow and deny rules, the explainer, and tokens that never exceed their owner."""

import itertools
import time

import pytest
from pyiceberg.exceptions import ForbiddenError

from harness import tables
from harness.nessie import Nessie
from harness.server import REPO, new_postgres_database


@pytest.fixture
def lake(server):
    for name in ("hr.salaries", "sales.orders", "sales.pay"):
        tables.create(server.iceberg(), name, 1)
    return server


def test_a_change_applies_to_the_next_request_on_every_server(new_server):
    database = new_postgres_database()
    one, other = (new_server("--database-url", database).start() for _ in range(2))
    ann = one.user("ann")
    one.ask("group", "create", "sales")

    def status_after(command):
        one.ask(*command.split())
        return other.http("GET", f"{REPO}/log", ann).status_code

    assert status_after("rule allow group:sales reader:main") == 404
    assert status_after("group add sales ann") == 200
    assert status_after("rule deny everyone reader:m*") == 403
    assert status_after("rule delete 2") == 200
    assert status_after("user disable ann") == 401
    assert status_after("user enable ann") == 200
    assert status_after("group remove sales ann") == 404
    assert status_after("user promote ann") == 200
    assert status_after("user demote ann") == 404


def test_a_denied_table_is_absent_on_every_branch_and_at_every_hash(lake):
    ann = lake.user("ann", "maintainer:*")
    lake.ask("rule", "deny", "ann", "reader:main:hr", "reader:main:sales.pay")
    lake.ask("branch", "create", "mine", token=ann)
    lake.ask("branch", "create", "theirs")
    tables.append(lake.iceberg("theirs"), "sales.pay", 2)
    theirs = lake.head("theirs")

    for ref in ("main", "mine", "theirs", theirs, f"theirs@{theirs}"):
        catalog = lake.iceberg(ref, ann)
        assert (catalog.list_namespaces(), catalog.list_tables("sales")) == (
            [("sales",)],
            [("sales", "orders")],
        )
        for name in ("hr.salaries", "hr.absent", "sales.pay"):
            with pytest.raises(ForbiddenError):
                catalog.load_table(name)
    tables.append(lake.iceberg("mine"), "sales.pay", 3)
    for command in (
        "merge theirs --into mine",
        "cherry-pick theirs --on mine",
        "revert mine --on mine",
    ):
        refusal = lake.cli(*command.split(), token=ann).stderr
        assert "lacks the reader role" in refusal and "pay" not in refusal
    assert "pay" not in lake.http("GET", f"{REPO}/compare?source=theirs&target=mine", ann).text


def test_a_table_denied_on_another_branch_cannot_be_copied_into_sight(lake):
    lake.ask("branch", "create", "private")
    tables.create(lake.iceberg("private"), "hr.layoffs", 1)
    ann = lake.user("ann", "maintainer:*")
    lake.ask("rule", "deny", "ann", "reader:private:hr.layoffs")
    lake.ask("branch", "create", "mine", token=ann)
    hidden = lake.head("private")

    for source in ("private", hidden):
        for command in (f"branch create copy --from {source}", f"merge {source} --into mine"):
            assert "lacks the reader role" in lake.cli(*command.split(), token=ann).stderr
    nessie = Nessie(lake.url, ann)
    assert (
        nessie.call("PUT", nessie.at_head("mine"), nessie.reference("private")).status_code == 403
    )
    assert lake.head("mine") == lake.head("main")


def test_a_refusal_does_not_tell_which_hidden_tables_exist(lake):
    nessie = Nessie(lake.url, lake.token("orders", "reader:main:*.orders"))
    answers = [nessie.call("GET", f"trees/main/contents/hr.{name}") for name in ("salaries", "no")]
    assert answers[0].text.replace("salaries", "no") == answers[1].text


def test_a_merge_needs_every_key_that_it_changes(lake):
    ann = lake.user("ann", "writer:*")
    lake.ask("rule", "deny", "ann", "writer:main:hr.*")
    lake.ask("branch", "create", "mine", token=ann)
    tables.append(lake.iceberg("mine", ann), "hr.salaries", 2)

    refusal = lake.cli("merge", "mine", "--into", "main", token=ann).stderr

    assert "ann lacks the writer role for hr.salaries on main" in refusal


def test_the_explainer_agrees_with_what_happens(lake):
    for branch in ("etl/a", "release/1"):
        lake.ask("branch", "create", branch)
    lake.ask("protect", "release/*")
    secrets = {
        "ann": lake.user("ann", "writer:etl/*", "reader:main:sales.*"),
        "bob": lake.user("bob", "maintainer:*"),
    }
    secrets["token:job"] = lake.ask(
        "token", "create", "job", "--grant", "writer:*:*.orders", token=secrets["bob"]
    )["secret"]
    lake.ask("rule", "deny", "everyone", "writer:etl/*:sales.pay")
    lake.ask("rule", "deny", "bob", "reader:main:hr")
    change = {"requirements": [], "updates": []}
    verdicts = set()

    for (who, secret), ref, table, action in itertools.product(
        secrets.items(),
        ("main", "etl/a", "release/1"),
        ("hr.salaries", "sales.orders", "sales.pay"),
        ("read", "commit"),
    ):
        params = {"subject": who, "action": action, "ref": ref, "key": table}
        decision = lake.http("GET", f"{REPO}/explain", params=params).json()
        path = f"/iceberg/{ref}/v1/namespaces/{table.replace('.', '/tables/')}"
        done = lake.http("GET" if action == "read" else "POST", path, secret, json=change)
        assert (done.status_code == 200) == decision["is_allowed"], decision
        verdicts.add(decision["is_allowed"])
    assert verdicts == {True, False}

    for question, reason in [
        ("commit etl/a sales.orders --as ann", "rule 1 (allow ann writer:etl/*) gives it to ann"),
        ("commit etl/a sales.pay --as ann", "rule 4 (deny everyone writer:etl/*:sales.pay) takes"),
        ("read etl/a hr.salaries --as ann", "hidden on main, and so on every ref"),
        ("read etl/a hr.salaries --as bob", "rule 5 (deny bob reader:main:hr) takes"),
        ("merge main --as ann", "needs the writer role: no rule gives it to ann"),
        (
            "merge release/1 --as token:job",
            "maintainer role on a protected branch: none of the token's",
        ),
        ("commit release/1", "release/1 is protected"),
    ]:
        assert reason in lake.cli("explain", *question.split()).stdout
    own = lake.cli("explain", "commit", "etl/a", "sales.pay", token=secrets["ann"])
    assert (own.returncode, own.stdout) == (
        1,
        "Denied: this needs the writer role: rule 4 takes it away\n",
    )


def test_the_matrix_shows_who_holds_what(lake):
    lake.ask("branch", "create", "etl/a")
    lake.user("ann", "writer:etl/*", "reader:main")
    lake.user("idle")
    lake.token("job", "maintainer:etl/*:sales.*")

    lines = [line.split() for line in lake.cli("rule", "matrix").stdout.splitlines()]

    assert lines == [
        ["main", "etl/a"],
        ["admin", "admin", "admin"],
        ["ann", "reader", "writer"],
        ["token:job", "-", "maintainer", "(some", "tables)"],
    ]


def test_bad_rules_are_refused_with_the_reason(server):
    server.token("job", "reader:main")
    for command, cause in [
        ("rule allow nobody reader:*", "no user or service account named nobody"),
        ("rule allow group:none reader:*", "no group named none"),
        ("rule allow token:job writer:*", "can only deny"),
        ("rule allow team:x reader:*", "write NAME, group:NAME"),
        ("rule delete 7", "there is no rule 7"),
    ]:
        assert cause in server.cli(*command.split()).stderr
    assert server.ask("rule", "deny", "token:job", "reader:x") == server.ask(
        "rule", "deny", "token:job", "reader:x"
    )


def test_no_rule_locks_the_administrator_out_of_the_rules(server):
    [rule] = server.ask("rule", "deny", "everyone", "reader:*")
    assert "lacks the reader role" in server.cli("log").stderr
    server.ask("rule", "delete", str(rule["id"]))
    assert server.ask("log") == []


def test_a_token_follows_its_owners_rights(lake):
    lake.ask("service", "create", "airflow")
    create = ("token", "create", "job", "--grant", "writer:*", "--owner", "airflow")
    assert "never exceeds its owner" in lake.cli(*create).stderr
    [rule] = lake.ask("rule", "allow", "airflow", "writer:etl/*")
    secret = lake.ask(*create)["secret"]
    lake.ask("branch", "create", "etl/a")

    assert [branch["name"] for branch in lake.ask("branch", "list", token=secret)] == ["etl/a"]
    assert [len(lake.ask("token", "list", "--reaching", ref)) for ref in ("etl/a", "main")] == [
        1,
        0,
    ]
    lake.ask("rule", "delete", str(rule["id"]))
    assert lake.http("GET", f"{REPO}/refs", secret).status_code == 404
    lake.ask("service", "delete", "airflow")
    assert lake.http("GET", f"{REPO}/refs", secret).status_code == 401


def test_rotation_overlaps_and_use_is_noted(server_on_each_database):
    server = server_on_each_database
    first = server.token("job", "reader:main")
    session = server.http("POST", "/morag/v1/session", None, json={"secret": first}).cookies[
        "morag_session"
    ]

    def work(*secrets):
        return [server.http("GET", f"{REPO}/log", secret).ok for secret in secrets]

    assert server.ask("token", "list")[0]["last_used_at"] is None
    second = server.ask("token", "rotate", "job", "--overlap", "2s")["secret"]
    assert work(first, session, second) == [True, True, True]
    time.sleep(2.1)
    assert work(first, session, second) == [False, False, True]
    assert server.ask("token", "list")[0]["last_used_at"]

    third = server.ask("token", "rotate", "job")["secret"]
    server.ask("token", "revoke", "job")
    assert work(second, third) == [False, False]


def test_users_keep_their_tokens_to_themselves(server):
    ann, bob = (server.user(name, "reader:main") for name in ("ann", "bob"))
    server.ask("token", "create", "anns", "--grant", "reader:main", token=ann)

    assert server.ask("token", "list", token=bob) == []
    assert "no unrevoked token" in server.cli("token", "revoke", "anns", token=bob).stderr
    assert "revoke it instead" in server.cli("token", "rotate", "anns").stderr
    assert (
        "never exceeds"
        in server.cli("token", "create", "x", "--grant", "writer:*", token=ann).stderr
    )
