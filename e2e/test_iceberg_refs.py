"""The ways in which an Iceberg REST client signs in, and chooses a repository and a ref."""

import pytest
import requests
from pyiceberg import exceptions
from pyiceberg.catalog import load_catalog

from harness import tables
from harness.server import ADMIN_TOKEN


def connect(server, path="/iceberg", **settings):
    settings = settings if "credential" in settings else {"token": ADMIN_TOKEN, **settings}
    return load_catalog("morag", type="rest", uri=server.url + path, **settings)


@pytest.fixture
def lake(server):
    """`a.t` holds 1 on main, and also 2 and then 3 on `etl/x`."""
    tables.create(server.iceberg(), "a.t", 1)
    server.ask("branch", "create", "etl/x")
    for row in (2, 3):
        tables.append(server.iceberg("etl/x"), "a.t", row)
    return server


def test_the_warehouse_setting_chooses_a_repository_and_a_ref(lake):
    lake.ask("repo", "create", "eu")
    lake.http("POST", "/morag/v1/repos/eu/refs", json={"name": "etl/x", "kind": "branch"})
    tables.create(connect(lake, warehouse="eu@etl/x"), "a.t", 9)

    for path, warehouse, rows in [
        ("/iceberg", "default@etl/x", [1, 2, 3]),
        ("/iceberg", "@etl/x~1", [1, 2]),
        ("/iceberg", "default", [1]),
        ("/iceberg", "warehouse", [1]),
        ("/iceberg", "s3://key@elsewhere/path", [1]),
        ("/iceberg/etl/x", "any name", [1, 2, 3]),
        ("/iceberg/etl/x", "eu", [9]),
        ("/repos/eu/iceberg", "@etl/x", [9]),
    ]:
        catalog = connect(lake, path, warehouse=warehouse)
        assert tables.read(catalog, "a.t") == rows, (path, warehouse)
        assert catalog.properties["uri"] == lake.url + path
        prefix = catalog.properties["prefix"]
        assert requests.utils.quote(prefix, safe="") == prefix
    for path, warehouse, cause in [
        ("/iceberg", "ue", 'no repository "ue"'),
        ("/iceberg", "eu@nope", "no branch or tag named nope"),
        ("/iceberg/main", "@etl/x", "the URI chooses main"),
        ("/repos/eu/iceberg", "default@main", "the URI chooses eu"),
    ]:
        with pytest.raises(exceptions.RESTError, match=cause):
            connect(lake, path, warehouse=warehouse)


def test_a_tables_name_chooses_its_ref(lake):
    main, earlier = lake.iceberg(), lake.ask("log", "etl/x")[1]

    def read(catalog, name):
        return sorted(catalog.load_table(("a", name)).scan().to_arrow()["id"].to_pylist())

    tables.append(main, "a.t@etl/x", 4)
    tables.create(main, "a.new@etl/x", 5)
    main.rename_table("a.new@etl/x", "a.newer@etl/x")

    assert (read(main, "t"), read(main, "t@etl/x")) == ([1], [1, 2, 3, 4])
    assert (main.list_tables("a"), read(main, "newer@etl/x")) == ([("a", "t")], [5])
    for point in (earlier["id"][:8], earlier["time"]):
        assert read(main, f"t@etl/x#{point}") == [1, 2]
        assert read(lake.iceberg("etl/x"), f"t#{point}") == [1, 2]
    with pytest.raises(exceptions.BadRequestError, match="read-only"):
        tables.append(main, f"a.t@etl/x#{earlier['id']}", 6)
    with pytest.raises(exceptions.BadRequestError, match="one commit changes one branch"):
        main.rename_table("a.t", "a.moved@etl/x")


def test_a_name_is_no_way_round_a_grant(lake):
    catalog = lake.iceberg("etl/x", lake.token("etl", "writer:etl/*"))
    for attempt in (catalog.load_table, catalog.drop_table):
        with pytest.raises(exceptions.ForbiddenError):
            attempt("a.t@main")


def test_a_table_whose_name_looks_like_a_choice_can_be_reached(lake):
    location = lake.iceberg("etl/x").load_table("a.t").metadata_location
    (lake.folder / "tables.csv").write_text(f"a.t@main,{location}\n")
    lake.ask("import", "catalog", "tables.csv")

    assert tables.read(lake.iceberg(), "a.t@main") == [1, 2, 3]


def test_client_credentials_are_a_token(lake):
    secret = lake.ask("token", "create", "job", "--grant", "reader:etl/*", "--expires", "1h")[
        "secret"
    ]
    catalog = connect(lake, "/iceberg/etl/x", credential=f"job:{secret}")
    assert tables.read(catalog, "a.t") == [1, 2, 3]

    def ask(auth=None, **form):
        return lake.http("POST", "/iceberg/v1/oauth/tokens", None, data=form, auth=auth)

    basic = ask(auth=("any", secret), grant_type="client_credentials").json()
    assert 3500 < basic["expires_in"] <= 3600
    exchange = "urn:ietf:params:oauth:grant-type:token-exchange"
    assert ask(grant_type=exchange, subject_token=basic["access_token"]).status_code == 200
    assert ask(grant_type="password").json()["error"] == "unsupported_grant_type"
    assert ask().json()["error"] == "invalid_request"

    lake.ask("token", "revoke", "job")
    refused = ask(grant_type="client_credentials", client_secret=secret)
    assert (refused.status_code, refused.json()["error"]) == (401, "invalid_client")
    with pytest.raises(exceptions.OAuthError, match="has been revoked"):
        tables.read(catalog, "a.t")
