"""Every route and page against every kind of caller."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from dataclasses import dataclass

import pytest

from harness import tables
from harness.server import ADMIN_TOKEN, CHECKOUT, Server
from route_table import LEVELS, NEW_VIEW, OWN_TOKENS, PAGES, ROUTES

EMPTY = "2e1cfa82b035c26cbbbdae632cea070514eb8b773f616aaeaf668e2f0be8f10d"
# Below admin, no one may learn of these.
HIDDEN = re.compile("payroll|layoffs")


@dataclass
class Caller:
    level: str
    secret: str | None
    is_token: bool = False

    def may(self, need):
        if need == OWN_TOKENS:
            need = "admin" if self.is_token else "reader"
        return LEVELS.index(self.level) >= LEVELS.index(need)


def fill(server):
    main = server.iceberg()
    tables.create(main, "a.t", 1)
    main.create_namespace("empty")
    tables.create(main, "a.gone")
    views = "/iceberg/v1/main/namespaces/a/views"
    made = [server.http("POST", views, json={**NEW_VIEW, "name": name}) for name in ("v", "lost")]
    words = {
        "FILE": main.load_table("a.gone").metadata_location,
        "VIEW": made[1].json()["metadata-location"],
    }
    main.drop_table("a.gone")
    main.drop_view("a.lost")
    tables.create(main, "a.payroll")
    for row in (2, 3):
        tables.append(main, "a.t", row)
    for branch in ("dev", "etl/x", "release/1", "layoffs"):
        server.ask("branch", "create", branch)
    server.ask("tag", "create", "v1")
    server.ask("branch", "create", "layoffs-2")
    server.ask("branch", "delete", "layoffs-2")
    tables.append(server.iceberg("dev"), "a.t", 4)
    tables.create(server.iceberg("layoffs"), "layoffs.plan")
    server.ask("protect", "release/*")
    data = main.load_table("a.t").metadata_location.replace("s3:/", server.env["MORAG_S3_ENDPOINT"])
    heads = {
        "MAIN": server.head("main"),
        "DEV": server.head("dev"),
        "BASE": server.ask("log")[1]["id"],
    }
    return {**words, **heads, "DATA": data, "FOLDER": str(server.folder / "eu"), "00000000": EMPTY}


def make_callers(server):
    users = {
        name: server.user(name) for name in ("spare", "outsider", "disabled", *LEVELS[2:5], "owner")
    }
    for command in (
        "repo create eu",
        "group create staff",
        "service create robot",
        "service create demoted",
        "group add staff robot demoted reader writer maintainer",
        "rule deny group:staff reader:*:a.payroll reader:layoffs*",
        "rule allow robot maintainer:*",
        "rule allow demoted admin:*",
        "rule allow owner admin:*",
        "rule allow disabled admin:*",
        *(f"rule allow {role} {role}:*" for role in LEVELS[2:5]),
        "user disable disabled",
    ):
        server.ask(*command.split())

    def token(name, role, owner="robot", *more):
        return server.ask(*more, "token", "create", name, "--grant", f"{role}:*", "--owner", owner)[
            "secret"
        ]

    callers = {
        "no one": Caller("anyone", None),
        "a guesser": Caller("anyone", "morag_wrong"),
        "a disabled user": Caller("anyone", users["disabled"]),
        "a revoked token": Caller("anyone", token("revoked", "admin", "admin"), True),
        "a user with no role": Caller("signed in", users["outsider"]),
        "another repository's token": Caller(
            "signed in", token("eu", "admin", "admin", "--repo", "eu"), True
        ),
        "a token whose owner is demoted": Caller(
            "reader", token("capped", "admin", "demoted"), True
        ),
        "a token with a deny rule": Caller("reader", token("denied", "maintainer"), True),
        **{f"a {role}": Caller(role, users[role]) for role in LEVELS[2:5]},
        **{f"a {role} token": Caller(role, token(role, role), True) for role in LEVELS[2:5]},
        "the repository's admin": Caller("admin", users["owner"]),
        "an admin token": Caller("admin", token("boss", "admin", "admin"), True),
        "an administrator": Caller("installation", ADMIN_TOKEN),
    }
    spare = token("spare", "reader")
    for command in (
        "token revoke revoked",
        "rule deny token:denied writer:*",
        f"rule delete {server.ask('rule', 'list', 'demoted')[0]['id']}",
        "rule allow demoted reader:*",
    ):
        server.ask(*command.split())
    return callers, spare


class Lake:
    """A server that can go back to one state."""

    def __init__(self, server):
        self.server, self.words = server, fill(server)
        self.callers, self.words["SPARE"] = make_callers(server)
        self.cookies = {
            caller.secret: server.http(
                "POST", "/morag/v1/session", None, json={"secret": caller.secret}
            ).cookies
            if caller.secret and "session" not in caller.secret
            else {"morag_session": caller.secret or ""}
            for caller in self.callers.values()
        }
        server.stop()
        self.data = server.folder / "morag-data"
        shutil.copytree(self.data, server.folder / "saved")
        server.start()
        self.pristine = self.state()

    def state(self):
        with closing(sqlite3.connect(self.data / "morag.db")) as database:
            changes = "SELECT count(*) FROM audit_log WHERE kind IN ('ref', 'admin')"
            return database.execute(f"SELECT ({changes}), count(*) FROM sessions").fetchone()

    def restore(self):
        if self.state() != self.pristine:
            self.server.stop()
            shutil.rmtree(self.data)
            shutil.copytree(self.server.folder / "saved", self.data)
            self.server.start()

    def send(self, caller, request, body):
        def filled(text):
            return re.sub("|".join(self.words), lambda word: self.words[word[0]], text)

        method, path = filled(request).split()
        kind = "x-www-form-urlencoded" if isinstance(body, str) else "json"
        data = None if body is None else filled(body if isinstance(body, str) else json.dumps(body))
        return self.server.http(
            method, path, caller.secret, data=data, headers={"content-type": f"application/{kind}"}
        )


@pytest.fixture(scope="module")
def lake(minio, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("morag"), env=minio.new_warehouse())
    try:
        yield Lake(server.start())
    finally:
        server.stop()
    assert "panicked" not in server.log


def assert_hides_what_it_must(caller, who, response):
    assert caller.may("admin") or not HIDDEN.search(response.text), who


@pytest.mark.parametrize(("need", "request_line", "body"), ROUTES, ids=[row[1] for row in ROUTES])
def test_a_route_serves_just_those_whom_it_should(lake, need, request_line, body):
    for who, caller in lake.callers.items():
        lake.restore()
        response = lake.send(caller, request_line, body)
        status = response.status_code

        assert_hides_what_it_must(caller, who, response)
        if caller.may(need):
            assert status < 400, (who, response.text)
            continue
        assert lake.state() == lake.pristine, who
        if caller.level == "anyone":
            assert status == 401, who
        elif status == 404:
            # What is not the caller's does not exist for them.
            assert caller.level == "signed in" or "no_such_token" in response.text, (
                who,
                response.text,
            )
        else:
            assert status == 403, (who, response.text)
            assert re.search("lacks the .*role", response.text), (who, response.text)


@pytest.mark.parametrize(("path", "need"), PAGES.items())
def test_a_page_shows_just_what_its_visitor_may_see(lake, path, need):
    lake.restore()
    for who, caller in lake.callers.items():
        response = lake.server.http("GET", path, None, cookies=lake.cookies[caller.secret])

        assert_hides_what_it_must(caller, who, response)
        assert (response.status_code == 200) == caller.may(need), (who, response.status_code)
        assert caller.level != "anyone" or response.headers["location"].startswith("/sign-in")


def test_no_route_lacks_a_row(lake):
    def source(pattern):
        return "".join(path.read_text() for path in sorted(CHECKOUT.glob(pattern)))

    rows = [row[1].split("?")[0] for row in ROUTES] + [
        f"GET {page.split('?')[0]}" for page in PAGES
    ]
    wanted = []
    for path, operations in (
        lake.server.http("GET", "/morag/v1/openapi.json").json()["paths"].items()
    ):
        wanted += [f"{method.upper()} /morag/v1{path}" for method in operations]
    for endpoint in lake.server.http("GET", "/iceberg/v1/config").json()["endpoints"]:
        wanted.append(endpoint.replace(" ", " /iceberg"))
    wanted += [
        f"GET {path}"
        for path in re.findall(r'const \w+: &str = "(/.*)";', source("app/src/links.rs"))
    ]
    patterns = [re.sub(r"\{\w+\}", "[^/]+", route) for route in wanted]

    # These protocols take their paths apart in match arms, each of which ends a path.
    for file, start in [
        ("iceberg/mod", "/iceberg"),
        ("nessie/v1", "/api/v1"),
        ("nessie/v2", "/api/v2"),
    ]:
        arms = re.findall(r'\("([A-Z]+)", \[(.*?)\]\)', source(f"server/src/http/{file}.rs"))
        assert len(arms) > 10
        for method, segments in arms:
            parts = [
                part.strip('"') if '"' in part else ".+" for part in segments.split(", ") if part
            ]
            patterns.append(f"{method} {start}(/.*)?{''.join(f'/{part}' for part in parts)}")
    assert [
        pattern for pattern in patterns if not any(re.fullmatch(pattern, row) for row in rows)
    ] == []

    # A route that is added in another way, or a server function, needs rows and must count here.
    assert (
        len(
            re.findall(
                r"\.(route|route_service|nest|nest_service|fallback)\(",
                source("server/src/http/**/*.rs"),
            )
        )
        == 15
    )
    assert "#[server" not in source("app/src/**/*.rs")
