"""`make run`, and the demo lakehouse that it fills."""

import signal

from playwright.sync_api import expect

from harness.server import CHECKOUT, REPO


def test_make_run_serves_a_demo_worth_exploring(new_server, new_tab):
    server = new_server()
    make_run = ["make", "-C", str(CHECKOUT), "run", f"ARGS=--data-dir {server.folder / 'data'}"]
    server.start(make_run, patience=900)

    graph = server.http("GET", f"{REPO}/graph").json()
    commits = graph["commits"]
    assert len(commits) >= 36
    assert len({commit["meta"]["committer"] for commit in commits}) >= 5
    assert sum("Merge daily/" in commit["meta"]["message"] for commit in commits) == 4
    assert sum("revert" in (commit["origin"] or {}) for commit in commits) == 1
    assert [ref["kind"] for ref in graph["refs"]].count("tag") == 1
    assert all(token["revoked_at"] for token in server.ask("token", "list"))

    # Another implementation reads the tables, and they agree with one another.
    main = server.iceberg()
    tables = {
        ".".join(name): main.load_table(name).scan().to_arrow()
        for namespace in main.list_namespaces()
        for name in main.list_tables(namespace)
    }
    assert len(tables) == 5
    assert tables["shop.products"].num_rows == 8
    assert tables["shop.orders"].num_rows > 3000
    totals = tables["shop.orders"]["total"].to_pylist()
    assert sum(totals) == sum(tables["finance.daily_revenue"]["revenue"].to_pylist())
    buyers = set(tables["shop.orders"]["customer_id"].to_pylist())
    assert buyers <= set(tables["crm.customers"]["customer_id"].to_pylist())
    loyalty = server.iceberg("feature/loyalty").load_table("crm.customers").scan().to_arrow()
    assert len(loyalty["loyalty_tier"].drop_null()) == 25
    assert "loyalty_tier" not in tables["crm.customers"].column_names

    page = new_tab(server).open(server.sign_in_link)
    expect(page.locator("svg .merge-edge")).to_have_count(5)
    server.stop(signal.SIGINT)


def test_the_demo_leaves_a_catalog_with_commits_alone(new_server):
    server = new_server().start()
    server.ask("branch", "create", "gone")
    server.iceberg("gone").create_namespace("mine")
    server.ask("branch", "delete", "gone")
    server.stop()

    server.args = ("--demo",)
    server.start()

    assert server.subjects("main") == []
    assert server.ask("token", "list") == []
    assert server.log == ""
