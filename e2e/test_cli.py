import json
import os
import socket
import subprocess

import pytest

from harness import tables
from harness.server import ADMIN_TOKEN, binary, environment, run_morag


def output(server, *args):
    done = server.cli(*args)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_branch_merge_revert_and_roll_back(server):
    main = server.iceberg()
    tables.create(main, "a.old", 1)
    start = server.head("main")
    assert output(server, "branch", "create", "etl/x") == f"Created branch etl/x at {start[:10]}\n"
    output(server, "tag", "create", "v1", "--from", start[:8])
    tables.create(server.iceberg("etl/x"), "a.new", 5)
    tables.append(server.iceberg("etl/x"), "a.old", 2)

    assert "3 ahead, 0 behind" in output(server, "branch", "list")
    assert [tag["name"] for tag in server.ask("tag", "list")] == ["v1"]
    assert output(server, "diff", "main", "etl/x") == "A  table  a.new\nM  table  a.old\n"
    assert output(server, "diff", "etl/x", "v1", "--table", "a.new").splitlines()[:4] == [
        "D  table  a.new",
        "",
        "a.new",
        "  - column id: long",
    ]
    assert output(server, "diff", "main", "v1", "--table", "a.old") == ""
    assert output(server, "log", "etl/x", "-n", "1").endswith("  admin  Append 1 row to a.old\n")

    preview = output(server, "merge", "etl/x", "--into", "main", "--dry-run")
    assert preview.startswith("Dry run: 2 keys would change on main\n")
    assert server.head("main") == start

    merge = server.ask("merge", "etl/x", "--into", "main", "-m", "Publish")["commit"]
    assert (merge["parent"], merge["merged"]) == (start, server.head("etl/x"))
    assert tables.read(main, "a.old") == [1, 2]
    assert output(server, "merge", "etl/x", "--into", "main").startswith("Nothing to do")

    output(server, "revert", merge["id"][:10], "--on", "main")
    assert (tables.read(main, "a.old"), main.list_tables("a")) == ([1], [("a", "old")])

    output(server, "rollback", "main", "--to", "main~1")
    assert (tables.read(main, "a.old"), tables.read(main, "a.new")) == ([1, 2], [5])
    undone = [f"Roll back main to {merge['id'][:10]}", 'Revert "Publish"', "Publish"]
    assert server.subjects("main")[:3] == undone

    then = server.iceberg(f"main*{merge['time']}~1")
    assert tables.read(then, "a.old") == [1]


def test_a_deleted_branch_comes_back_through_the_reflog(server):
    server.ask("branch", "create", "dev")
    tables.create(server.iceberg("dev"), "a.t", 1)
    head = server.head("dev")
    assert output(server, "branch", "delete", "dev") == f"Deleted branch dev (was {head[:10]})\n"

    was = output(server, "reflog", "dev", "-n", "1").split()[0]
    server.ask("branch", "create", "dev", "--from", was)

    assert tables.read(server.iceberg("dev"), "a.t") == [1]


def test_a_conflict_fails_even_in_a_dry_run(server):
    tables.create(server.iceberg(), "a.t")
    server.ask("branch", "create", "dev")
    for ref in ("main", "dev"):
        tables.append(server.iceberg(ref), "a.t", 1)

    for flags in ([], ["--dry-run"], ["--dry-run", "--json"]):
        done = server.cli("merge", "dev", "--into", "main", *flags)
        assert done.returncode == 1
        assert "nothing was written: a.t cannot be merged: both sides added a file" in done.stderr
    (conflict,) = json.loads(done.stdout)["conflicts"]
    assert (conflict["key"], conflict["kind"]) == ("a.t", "both_changed")
    assert tables.read(server.iceberg(), "a.t") == [1]


def test_a_revert_with_one_conflict_undoes_nothing(server):
    main = server.iceberg()
    for name in ("a.t", "a.u"):
        tables.create(main, name, 1)
    server.ask("branch", "create", "dev")
    for name in ("a.t", "a.u"):
        tables.append(server.iceberg("dev"), name, 2)
    server.ask("merge", "dev", "--into", "main")
    main.load_table("a.u").delete("id = 2")

    assert "a.u cannot be merged" in server.cli("revert", "main~1", "--on", "main").stderr
    assert tables.read(main, "a.t") == [1, 2]


def test_token_create_prints_only_the_secret(server):
    grants = ["--grant", "writer:etl/*", "--grant", "reader:main:sales.*"]
    secret = output(server, "token", "create", "etl", *grants, "--expires", "30d")

    assert secret.startswith("morag_") and secret.split() == [secret[:-1]]
    listing = output(server, "token", "list")
    assert "expires" in listing and "writer:etl/* reader:main:sales.*" in listing
    assert server.cli("log", token=secret).returncode == 0
    output(server, "token", "revoke", "etl")
    assert "has been revoked" in server.cli("log", token=secret).stderr


def test_repositories_are_separate(server):
    server.ask("repo", "create", "eu")
    server.ask("--repo", "eu", "branch", "create", "only-here")

    assert [repo["name"] for repo in server.ask("repo", "list")] == ["default", "eu"]
    assert [branch["name"] for branch in server.ask("branch", "list")] == ["main"]


def test_bad_commands_name_the_cause_and_change_nothing(server):
    tables.create(server.iceberg(), "a.t")
    server.ask("tag", "create", "v1")
    server.ask("branch", "create", "dev")
    server.iceberg("dev").create_namespace("b")
    before = server.ask("branch", "list"), server.ask("tag", "list")

    for command, cause in [
        ("branch create a..b", "must not contain '..'"),
        ("branch create v1", "named v1 already exists"),
        ("branch create x --from nope", "no branch or tag named nope"),
        ("branch create x --from 0123456789", "no commit 0123456789"),
        ("branch delete main", "default branch"),
        ("branch delete v1", "v1 is a tag, not a branch"),
        ("tag delete dev", "dev is a branch, not a tag"),
        ("log main~99", "no commit main~99"),
        ("log main^2", "no commit main^2"),
        (f"log main@{server.head('dev')}", "no commit main@"),
        ("rollback main --to dev", "was never at commit"),
        ("reflog nope", "never been"),
        ("diff main dev --table a.typo", "a.typo exists on neither side"),
        ("merge dev --into v1", "v1 is a tag"),
        ("merge dev --into v1 --dry-run", "v1 is a tag"),
        (f"merge dev --into main --expected-head {'0' * 64}", "main has moved"),
        ("revert dev --on main", "not in the branch's history"),
        ("revert main~2 --on main", "no commit at main~2"),
        ("rollback main --to main~99", "no commit main~99"),
        ("token create t --grant owner:main", "reader, writer, maintainer, admin"),
        ("token create t --grant reader:main --expires soon", "--expires"),
        ("token revoke nope", "no unrevoked token named nope"),
        ("--repo nope log", "repository nope does not exist"),
    ]:
        done = server.cli(*command.split())
        assert (done.returncode != 0, done.stdout) == (True, ""), command
        assert cause in done.stderr, command
    assert (server.ask("branch", "list"), server.ask("tag", "list")) == before
    assert "set MORAG_TOKEN" in run_morag("log", "--url", server.url, cwd=server.folder).stderr


@pytest.mark.parametrize(
    ("url", "cause"),
    [("http://127.0.0.1:{}", "cannot reach Morag at"), ("127.0.0.1:{}", "not a URL")],
)
def test_a_wrong_url(tmp_path, url, cause):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        done = run_morag("log", "--url", url.format(silent.getsockname()[1]), cwd=tmp_path)
    assert done.returncode == 1
    assert cause in done.stderr


def test_output_is_safe_for_terminals_and_pipes(server):
    server.ask("branch", "create", "dev")
    server.iceberg("dev").create_namespace("a")
    server.ask("merge", "dev", "--into", "main", "-m", "\x1b[2Jgone")
    assert output(server, "log").endswith("\ufffd[2Jgone\n")

    reader, writer = os.pipe()
    os.close(reader)
    env = environment({"MORAG_URL": server.url, "MORAG_TOKEN": ADMIN_TOKEN})
    done = subprocess.run([binary(), "log"], env=env, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
