"""Single sign-on, and engines' JWTs, against a real OpenID Connect provider."""

import base64
import json
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect
from pyiceberg.catalog import load_catalog

from harness import tables
from harness.browser import create_ref
from harness.oidc import Provider
from harness.process import free_port
from harness.server import REPO


@pytest.fixture
def lake(new_server, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    provider = Provider(tmp_path, f"http://{address}")
    env = {"MORAG_LISTEN": address, "MORAG_OIDC_CLIENT_SECRET": "secret of morag"}
    server = new_server("--oidc-issuer", provider.url, "--oidc-client-id", "morag", env=env).start()
    server.provider = provider
    provider.knows(spark={"groups": ["/data/Engineers"]})
    provider.start("first")
    server.ask("group", "create", "/data/Engineers")
    server.ask("rule", "allow", "group:/data/Engineers", "writer:*")
    yield server
    provider.stop()


def sign_in(lake, new_tab, subject, path="/branches"):
    tab = new_tab(lake)
    tab.other_origin = lake.provider.url
    page = tab.open(path)
    page.get_by_role("link", name="Continue with single sign-on").click()
    page.get_by_label("Login").fill(subject)
    page.get_by_role("button", name="Continue").click()
    tab.wait_until_hydrated()
    return page


def status(lake, jwt):
    return lake.http("GET", f"{REPO}/log", jwt).status_code


def test_a_browser_signs_in_and_gets_the_rights_of_its_claimed_groups(lake, new_tab):
    lake.provider.knows(u1={"preferred_username": "ann", "groups": ["/data/Engineers", "other"]})

    page = sign_in(lake, new_tab, "u1")

    expect(page).to_have_url(f"{lake.url}/branches")
    create_ref(page, "by-ann")
    expect(page.get_by_role("status")).to_contain_text("Created branch by-ann")
    assert lake.ask("reflog", "by-ann")[0]["actor"] == "ann"
    assert lake.ask("group", "list")[0]["claimed_members"] == ["ann"]
    assert "identity provider only" in lake.cli("user", "reset", "ann").stderr

    # A new name there is the same person. A claim that is gone takes its rights from all sessions.
    lake.provider.knows(u1={"preferred_username": "anne"})
    expect(sign_in(lake, new_tab, "u1", "/").get_by_role("main")).to_contain_text("no access yet")
    assert page.reload().status == 404
    assert [user["name"] for user in lake.ask("user", "list")] == ["admin", "ann"]


def test_a_name_at_the_provider_takes_over_no_account(lake, new_tab):
    lake.provider.knows(u2={"preferred_username": "admin"})

    page = sign_in(lake, new_tab, "u2")

    expect(page.get_by_role("alert")).to_contain_text("The sign-in was refused")
    assert "already has the name admin" in lake.ask("audit", "--kind", "sign-in")[0]["detail"]


def test_an_answer_counts_only_in_the_browser_that_asked(lake):
    begun = lake.http("GET", "/sign-in/oidc", None)
    asked = parse_qs(urlsplit(begun.headers["location"]).query)
    assert asked["code_challenge_method"] == ["S256"]

    for state, cookies, failure in [
        (asked["state"][0], None, "stale"),
        ("another", begun.cookies, "stale"),
        (asked["state"][0], begun.cookies, "refused"),
    ]:
        path = f"/sign-in/oidc/callback?code=made-up&state={state}"
        answer = lake.http("GET", path, None, cookies=cookies)
        assert (answer.headers["location"], dict(answer.cookies)) == (
            f"/sign-in?failed={failure}",
            {},
        )


def test_an_engine_gets_its_jwt_from_the_provider(lake):
    settings = {
        "credential": "spark:secret-of-spark",
        "oauth2-server-uri": f"{lake.provider.url}/token",
    }
    tables.create(
        load_catalog("morag", type="rest", uri=f"{lake.url}/iceberg", **settings), "a.t", 1
    )

    assert lake.ask("log")[0]["meta"]["committer"] == "spark"
    jwt = lake.provider.jwt()
    assert lake.http("GET", "/api/v2/trees", jwt).status_code == 200
    lake.ask("user", "disable", "spark")
    assert status(lake, jwt) == 401


def test_only_the_providers_own_fresh_jwts_for_morag_count(lake, tmp_path_factory):
    def encoded(value):
        return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    good, brief = lake.provider.jwt(), lake.provider.jwt("urn:brief")
    header, payload, signature = good.split(".")
    claims = json.loads(base64.urlsafe_b64decode(payload + "=="))
    stranger = Provider(tmp_path_factory.mktemp("stranger"), lake.url)
    stranger.knows()
    stranger.start("first")
    try:
        foreign = stranger.jwt()
    finally:
        stranger.stop()
    time.sleep(1.1)

    assert status(lake, good) == 200
    for bad in (
        brief,
        foreign,
        lake.provider.jwt("urn:other"),
        f"{header}.{encoded({**claims, 'sub': 'admin'})}.{signature}",
        f"{encoded({'alg': 'none'})}.{payload}.",
        f"{encoded({'alg': 'HS256', 'kid': 'first'})}.{payload}.{signature}",
        "a.b.c",
    ):
        assert status(lake, bad) == 401, bad


def test_keys_rotate_with_no_restart_and_outlast_an_outage(lake):
    def rotate(*keys):
        lake.provider.start(*keys)
        # Morag asks for keys at most every two seconds.
        time.sleep(2)
        return lake.provider.jwt()

    first = lake.provider.jwt()
    assert status(lake, first) == 200
    second = rotate("second", "first")
    assert (status(lake, second), status(lake, first)) == (200, 200)
    third = rotate("third", "second")
    assert (status(lake, third), status(lake, first)) == (200, 401)

    lake.provider.stop()
    assert status(lake, third) == 200
    lake.crash_and_restart()
    assert status(lake, third) == 503
    assert lake.ask("log") == []


def test_a_jwt_without_groups_escapes_no_deny_rule(lake):
    jwt = lake.provider.jwt()
    assert status(lake, jwt) == 200
    assert lake.http("POST", "/morag/v1/session", None, json={"secret": jwt}).status_code == 401
    assert lake.ask("audit", "--all", "--kind", "admin")[0]["detail"] == "/data/Engineers"

    lake.provider.knows(spark={})
    answer = lake.http("GET", f"{REPO}/log", lake.provider.jwt())

    assert answer.status_code == 401
    assert "no groups claim" in answer.text
