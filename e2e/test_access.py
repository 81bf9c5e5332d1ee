"""What a token may and may not do."""

import time

import pytest
from pyiceberg.exceptions import ForbiddenError

from harness import tables
from harness.server import REPO


@pytest.fixture
def lake(server):
    """`main` has two namespaces, and the branch `private` has a table of its own."""
    tables.create(server.iceberg(), "hr.salaries", 1)
    tables.create(server.iceberg(), "sales.orders", 2)
    server.ask("branch", "create", "private")
    tables.create(server.iceberg("private"), "hr.layoffs", 3)
    return server


def refusal(server, token, command):
    done = server.cli(*command.split(), token=token)
    assert done.returncode == 1, command
    return done.stderr


def test_each_role_adds_to_the_one_before(lake):
    roles = ["reader", "writer", "maintainer", "admin"]
    needs = [
        ("reader", "log main"),
        ("writer", "branch create {}"),
        ("writer", "merge private --into main --dry-run"),
        ("writer", "revert main --on main --dry-run"),
        ("writer", "rollback main --to main~1 --dry-run"),
        ("maintainer", "tag create {}-tag"),
        ("admin", "token list"),
        ("admin", "token create {}-child --grant reader:*"),
    ]
    for role in roles:
        token = lake.token(role, f"{role}:*")
        for needed, command in needs:
            if roles.index(role) >= roles.index(needed):
                lake.ask(*command.format(role).split(), token=token)
            else:
                assert f"lacks the {needed} role" in refusal(lake, token, command.format(role))
        assert "administrator of the installation" in refusal(lake, token, "repo create other")
    partial_admin = lake.token("partial", "admin:etl/*")
    assert "admin role for all refs" in refusal(lake, partial_admin, "token revoke reader")


def test_a_hidden_branch_is_absent_and_its_hash_is_no_way_round(lake):
    token = lake.token("etl", "writer:etl/*", "reader:main")
    lake.ask("branch", "create", "etl/mine", token=token)
    hidden = lake.head("private")

    assert [b["name"] for b in lake.ask("branch", "list", token=token)] == ["etl/mine", "main"]
    graph = lake.http("GET", f"{REPO}/graph", token).text
    assert "private" not in graph and "layoffs" not in graph
    for command in ("log {}", "reflog {}", "branch delete {}"):
        exists, absent = (refusal(lake, token, command.format(n)) for n in ("private", "nope"))
        assert exists.replace("private", "nope") == absent

    def assert_unreachable(revision):
        for command in (
            f"log {revision}",
            f"diff main {revision}",
            f"branch create etl/copy --from {revision}",
            f"merge {revision} --into etl/mine",
            f"revert {revision} --on etl/mine",
            f"rollback etl/mine --to {revision}",
        ):
            assert "there is no commit" in refusal(lake, token, command)
        assert lake.http("GET", f"/iceberg/{revision}/v1/config", token).status_code == 404

    for revision in (hidden, hidden[:8], f"main@{hidden}", f"etl/mine@{hidden}"):
        assert_unreachable(revision)
    assert lake.http("GET", f"{REPO}/commit?ref={hidden}", token).status_code == 404

    # Once merged, its commits show with their messages, but not their contents.
    lake.ask("merge", "private", "--into", "main")
    assert_unreachable("main^2")
    assert_unreachable(hidden)
    shown = lake.http("GET", f"{REPO}/commit?ref={hidden}", token).json()
    assert (shown["commit"]["id"], shown["changes"]) == (hidden, None)


def test_a_writer_can_restore_its_own_deleted_branch(lake):
    token = lake.token("etl", "writer:etl/*", "reader:main")
    lake.ask("branch", "create", "etl/mine", token=token)
    tables.append(lake.iceberg("etl/mine", token), "sales.orders", 9)
    head = lake.ask("branch", "delete", "etl/mine", token=token)["head"]

    lake.ask("branch", "create", "etl/again", "--from", head, token=token)

    assert tables.read(lake.iceberg("etl/again", token), "sales.orders") == [2, 9]


def test_a_key_pattern_hides_other_tables_everywhere(lake):
    token = lake.token("sales", "writer:*:sales.*")
    lake.ask("branch", "create", "mine", token=token)
    mine = lake.iceberg("mine", token)
    tables.append(mine, "sales.orders", 4)

    assert mine.list_namespaces() == [("sales",)]
    for forbidden in (
        lambda: mine.load_table("hr.salaries"),
        lambda: mine.load_table("hr.absent"),
        lambda: mine.drop_table("hr.salaries"),
        lambda: mine.create_namespace("other"),
    ):
        with pytest.raises(ForbiddenError):
            forbidden()
    for route in (
        "graph",
        "log?ref=private",
        "commit?ref=private",
        "diff?from=main~6&to=private",
        "compare?source=private",
        "entries?limit=1",
    ):
        response = lake.http("GET", f"{REPO}/{route}", token)
        assert response.status_code == 200
        assert not any(word in response.text for word in ("hr", "salaries", "layoffs")), route

    for command in (
        "merge private --into mine",
        "merge private --into mine --dry-run",
        "rollback mine --to main~6",
        "revert main~3 --on mine",
        "branch delete private",
    ):
        assert "every key that this involves" in refusal(lake, token, command)
    lake.ask("merge", "mine", "--into", "main", token=token)
    lake.ask("branch", "delete", "mine", token=token)
    assert tables.read(lake.iceberg(), "sales.orders") == [2, 4]


def test_a_table_hidden_on_main_is_hidden_on_every_branch(lake):
    token = lake.token("wide", "writer:etl/*", "reader:main:sales.*")
    lake.ask("branch", "create", "etl/mine", token=token)
    lake.ask("branch", "create", "etl/theirs")

    for ref in ("etl/mine", "etl/theirs", lake.head("main")):
        assert tables.read(lake.iceberg(ref, token), "sales.orders") == [2]
        with pytest.raises(ForbiddenError):
            lake.iceberg(ref, token).load_table("hr.salaries")


def test_a_branch_or_a_merge_never_widens_access(lake):
    token = lake.token("wide", "writer:etl/*", "reader:private:sales.*")
    lake.ask("branch", "create", "etl/empty", "--from", "main~6")

    message = refusal(lake, token, "branch create etl/copy --from private")
    assert "lacks the reader role on the source" in message
    assert "every key that this involves" in refusal(lake, token, "merge private --into etl/empty")
    assert lake.subjects("etl/empty") == []


def test_a_token_expires_with_the_token_that_made_it(server):
    parent = server.ask("token", "create", "parent", "--grant", "admin:*", "--expires", "1h")
    child = server.ask("token", "create", "child", "--grant", "admin:*", token=parent["secret"])
    assert child["token"]["expires_at"] == parent["token"]["expires_at"]


def test_a_merge_needs_write_access_to_every_key_that_it_changes(lake):
    token = lake.token("publisher", "reader:*", "writer:main:sales.*")
    message = refusal(lake, token, "merge private --into main")
    assert "lacks the writer role for hr.layoffs on main" in message


def test_a_token_holds_only_in_its_repository(server):
    server.ask("repo", "create", "eu")
    token = server.token("boss", "admin:*")

    assert [repo["name"] for repo in server.ask("repo", "list", token=token)] == ["default"]
    assert "repository eu does not exist" in refusal(server, token, "--repo eu log")
    assert server.http("GET", "/repos/eu/iceberg/v1/config", token).status_code == 404


def test_a_token_expires_and_is_never_stored_or_logged(new_server):
    server = new_server(env={"MORAG_LOG": "debug"}).start()
    secret = server.ask("token", "create", "t", "--grant", "reader:*", "--expires", "1s")["secret"]
    time.sleep(1.1)

    assert "the token t has expired" in refusal(server, secret, "log")
    files = [path for path in server.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if secret.encode() in path.read_bytes()]


def test_a_session_cookie_alone_cannot_write(server):
    signed_in = server.http("GET", server.sign_in_link.removeprefix(server.url), token=None)
    assert "HttpOnly" in signed_in.headers["set-cookie"]
    assert "SameSite=Lax" in signed_in.headers["set-cookie"]

    def post(path, body, **headers):
        options = {"cookies": signed_in.cookies, "json": body, "headers": headers}
        return server.http("POST", path, token=None, **options).status_code

    branch = {"name": "forged", "kind": "branch"}
    assert post(f"{REPO}/refs", branch) == 403
    assert post("/iceberg/v1/main/namespaces", {"namespace": ["forged"]}) == 401
    assert post(f"{REPO}/refs", branch, **{"x-morag-csrf": "1"}) == 200
