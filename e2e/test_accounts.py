"""Users, passwords and sessions, and the way back in."""

from concurrent.futures import ThreadPoolExecutor

from harness.server import ADMIN_TOKEN, PASSWORD, run_morag

SESSION = "/morag/v1/session"


def sign_in(server, user, secret):
    return server.http("POST", SESSION, None, json={"user": user, "secret": secret})


def name_of(server, secret):
    return server.http("GET", "/morag/v1/me", secret).json().get("name")


def test_a_password_is_stored_only_as_an_argon2_hash_and_a_new_one_ends_sessions(new_server):
    server = new_server(env={"MORAG_LOG": "debug"}).start()
    server.cli("user", "create", "ann@example.com", "--password", stdin=f"{PASSWORD}\r\n")
    session = server.cli("login", "ann@example.com", token="", stdin=PASSWORD).stdout.strip()
    assert name_of(server, session) == "ann@example.com"

    def change(*lines):
        command = ("user", "password", "ann@example.com", "--current")
        return server.cli(*command, token=session, stdin="\n".join(lines)).stderr

    assert "current password is wrong" in change("a wrong guess", "the second password")
    assert "10 to 256 characters" in change(PASSWORD, "short")
    assert change(PASSWORD, "the second password") == ""
    assert name_of(server, session) is None
    assert [
        sign_in(server, "ann@example.com", p).status_code for p in (PASSWORD, "the second password")
    ] == [401, 204]
    stored = b"".join(path.read_bytes() for path in server.folder.rglob("*") if path.is_file())
    assert b"$argon2id$" in stored
    assert not [
        text for text in (PASSWORD, "the second password", session) if text.encode() in stored
    ]


def test_failed_sign_ins_are_limited_and_tell_nothing(server):
    server.user("ann")
    with ThreadPoolExecutor(12) as pool:
        answers = {
            name: list(pool.map(lambda n: sign_in(server, n, "a wrong guess"), [name] * 12))
            for name in ("ann", "typo-or-password")
        }

    for tries in answers.values():
        assert sorted(answer.status_code for answer in tries) == [401] * 5 + [429] * 7
    assert {answer.text for answer in answers["ann"]} == {
        answer.text for answer in answers["typo-or-password"]
    }
    assert sign_in(server, "ann", PASSWORD).headers["Retry-After"] == "60"
    assert [sign_in(server, None, f"morag_{n}").status_code for n in range(25)] == [401] * 20 + [
        429
    ] * 5
    assert {
        event["actor"] for event in server.ask("audit", "--text", "sign-in-failed", "--all")
    } == {"ann", "(unknown)"}


def test_the_last_administrator_stays(server_on_each_database):
    server = server_on_each_database
    for verb in ("demote", "disable", "delete"):
        assert "would leave no administrator" in server.cli("user", verb, "admin").stderr
    server.ask("service", "create", "robot")
    assert "service account cannot" in server.cli("user", "promote", "robot").stderr
    sessions = {name: server.user(name) for name in "abcdef"}
    for name in sessions:
        server.ask("user", "promote", name)
    server.ask("user", "delete", "admin")

    def step_down(name):
        return server.http(
            "PATCH", f"/morag/v1/accounts/{name}", sessions[name], json={"is_admin": False}
        ).status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(step_down, sessions)) == [200] * 5 + [400]
    server.crash_and_restart()
    assert "morag recover" in server.banner
    assert "admin has been deleted" in server.cli("log").stderr


def test_an_offline_command_restores_access(server_on_each_database):
    server = server_on_each_database
    server.user("ann")
    server.ask("user", "disable", "ann")
    server.stop()

    done = run_morag("recover", "ann", "--url", server.url, *server.args, cwd=server.folder)

    link = done.stdout.split()[-1].removeprefix(server.start().url)
    session = server.http("GET", link, None).cookies["morag_session"]
    assert (
        server.ask("audit", "--all", "--actor", "(recovery)", token=session)[0]["target"] == "ann"
    )
    assert sign_in(server, "ann", PASSWORD).status_code == 401


def test_recovery_creates_no_database(tmp_path):
    assert "there is no database at" in run_morag("recover", cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_later_account_or_group_of_the_same_name_inherits_nothing(server_on_each_database):
    server = server_on_each_database
    server.ask("token", "create", "t", "--grant", "reader:*", token=server.user("ann", "admin:*"))
    for command in ("group create a/b", "group add a/b ann", "rule allow group:a/b admin:*"):
        server.ask(*command.split())

    server.ask("group", "delete", "a/b")
    server.ask("user", "delete", "ann")

    assert (server.ask("rule", "list"), server.ask("token", "list")) == ([], [])
    assert server.ask("repo", "list", token=server.user("ann")) == []


def test_every_answer_has_a_strict_content_security_policy(server):
    for path in ("/sign-in", "/morag/v1/session", "/api/v2/config"):
        policy = server.http("GET", path).headers["content-security-policy"]
        assert "frame-ancestors 'none'" in policy and "unsafe-inline" not in policy


def test_a_link_takes_no_token_and_replaces_no_session(server):
    ann, token = server.user("ann"), server.token("job", "reader:*")
    path = server.cli("user", "create", "eve").stdout.strip().removeprefix(server.url)

    for address, cookies, failure in [
        (f"/sign-in?code={token}", None, "spent"),
        (path, {"morag_session": ann}, "signed-in"),
    ]:
        answer = server.http("GET", address, None, cookies=cookies)
        assert answer.headers["location"] == f"/sign-in?failed={failure}"
        assert not answer.cookies
    assert server.http("GET", path, None).cookies


def test_cookies_are_secure_when_the_public_url_is(new_server):
    server = new_server("--public-url", "https://morag.example.com").start()
    answer = server.http("POST", "/morag/v1/session", None, json={"secret": ADMIN_TOKEN})
    assert "; Secure" in answer.headers["set-cookie"]
