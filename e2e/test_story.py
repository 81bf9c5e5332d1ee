"""The main job: write on a branch, see it in the browser, merge it, undo it."""

import re
from decimal import Decimal

import pyarrow as pa
import pytest
from playwright.sync_api import expect
from pyiceberg.catalog import load_catalog
from pyiceberg.exceptions import ForbiddenError, UnauthorizedError

from harness.browser import create_ref
from harness.server import REPO

ORDERS = pa.table(
    {
        "order_id": [1, 2, 3],
        "total": pa.array([Decimal("9.99"), Decimal("120.00"), None], pa.decimal128(10, 2)),
    }
)
CUSTOMERS = pa.table({"customer_id": [7, 8], "name": ["Zoë", "李"]})


def rows(catalog, table):
    return catalog.load_table(table).scan().to_arrow().to_pylist()


def go(page, tab):
    page.get_by_role("navigation", name="Main").get_by_role("link", name=tab).click()


def compare_with_main(page, branch):
    go(page, "Branches")
    page.get_by_role("row", name=branch).get_by_role("link", name="Compare").click()


def create_branch_and_token(page):
    go(page, "Branches")
    create_ref(page, "etl/today")
    expect(page.get_by_role("row", name="etl/today")).to_contain_text("even")

    go(page, "Tokens")
    write, read = (page.get_by_role("group", name="Grant").nth(index) for index in (0, 1))
    write.get_by_label("Role").select_option("writer")
    write.get_by_label("Branches").fill("etl/*")
    read.get_by_label("Role").select_option("reader")
    read.get_by_label("Branches").fill("main")
    page.get_by_label("Name").fill("nightly")
    page.get_by_role("button", name="Create token").click()
    expect(page.get_by_role("row", name="nightly")).to_contain_text("writer:etl/*reader:main")

    secret = page.get_by_label("Secret", exact=True).inner_text()
    page.get_by_role("button", name="Copy snippet").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    return secret, page.evaluate("navigator.clipboard.readText()")


def test_write_on_a_branch_review_merge_revert_and_crash(server_on_each_database, new_tab):
    server = server_on_each_database
    tab = new_tab(server)
    page = tab.open(server.sign_in_link)
    expect(page.get_by_role("heading", name="No commits yet")).to_be_visible()

    # The administrator makes a branch and a token, whose secret is shown once.
    secret, snippet = create_branch_and_token(page)
    assert secret.startswith("morag_")
    assert secret not in tab.open("/tokens").content()

    # PyIceberg connects with the snippet as it was copied, and writes only to the branch.
    pasted = {}
    exec(snippet, pasted)
    branch, main = pasted["catalog"], server.iceberg("main", secret)
    branch.create_namespace("sales")
    branch.create_table("sales.orders", ORDERS.schema).append(ORDERS)
    branch.create_table("sales.customers", CUSTOMERS.schema).append(CUSTOMERS)
    assert rows(server.iceberg("etl/today"), "sales.orders") == ORDERS.to_pylist()
    assert main.list_namespaces() == []
    with pytest.raises(ForbiddenError, match="lacks the writer role for main"):
        main.create_namespace("sales")
    with pytest.raises(UnauthorizedError):
        load_catalog("nobody", type="rest", uri=f"{server.url}/iceberg/main")
    assert server.http("GET", "/iceberg/main/v1/config", token=None).status_code == 401

    # The browser shows the commits, the diff, and each table.
    go(page, "History")
    commits = page.get_by_role("list", name="Commits").get_by_role("listitem")
    expect(commits).to_have_count(5)
    expect(commits.first).to_contain_text("etl/todayAppend 2 rows to sales.customers")
    expect(commits.first).to_contain_text("token:nightly")
    compare_with_main(page, "etl/today")
    changes = page.get_by_role("list", name="Changes").get_by_role("listitem")
    expect(changes).to_have_text(
        ["addedsales", "addedsales.customersSee changes", "addedsales.ordersSee changes"]
    )
    for name, columns, count in [
        ("sales.orders", ["order_idlong", r"totaldecimal\(10, ?2\)"], 3),
        ("sales.customers", ["customer_idlong", "namestring"], 2),
    ]:
        page.get_by_role("link", name=name, exact=True).click()
        schema = page.get_by_role("table", name="Schema").locator("tbody tr")
        expect(schema).to_have_text([re.compile(column) for column in columns])
        snapshot = page.get_by_role("table", name="Snapshots").locator("tbody td")
        snapshot_id = branch.load_table(name).current_snapshot().snapshot_id
        expect(snapshot.first).to_have_text(f"{snapshot_id}current")
        expect(snapshot.nth(3)).to_have_text(str(count))
        page.go_back()

    # A click publishes both tables in one commit.
    page.get_by_role("button", name="Merge into main").click()
    expect(page.get_by_role("heading", name="Merge etl/today into main")).to_be_visible()
    assert server.subjects("main") == ["Merge etl/today into main"]
    assert rows(main, "sales.orders") == ORDERS.to_pylist()
    assert rows(main, "sales.customers") == CUSTOMERS.to_pylist()
    go(page, "History")
    expect(commits.first).to_contain_text("mainMerge etl/today into main")
    expect(commits.first.locator("svg path.merge-edge")).to_have_count(1)
    lanes = [commits.nth(index).locator(".node").first.get_attribute("d") for index in (0, 1)]
    assert lanes[0] != lanes[1]

    # Two branches run the same load: a named conflict, and nothing is written.
    for name in ("etl/left", "etl/right"):
        server.ask("branch", "create", name, token=secret)
        server.iceberg(name, secret).load_table("sales.orders").append(ORDERS)
    server.iceberg("etl/right", secret).create_namespace("harmless")
    page = tab.open("/compare?source=etl/right&target=etl/left")
    expect(page.get_by_role("list", name="Conflicts")).to_contain_text(
        "sales.orders cannot be merged: both sides added a file"
    )
    expect(page.get_by_role("button", name="Merge into etl/left")).to_be_disabled()
    head = server.head("etl/left")
    refused = server.http("POST", f"{REPO}/merge", json={"source": "etl/right", "into": "etl/left"})
    assert refused.status_code == 409
    (conflict,) = refused.json()["conflicts"]
    assert (conflict["key"], conflict["kind"]) == ("sales.orders", "both_changed")
    assert server.head("etl/left") == head

    # A click reverts the merge, and history keeps both commits.
    go(page, "History")
    page.get_by_role("link", name="Merge etl/today into main").click()
    page.get_by_role("button", name="Revert").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("listitem")).to_have_count(3)
    dialog.get_by_role("button", name="Revert").click()
    expect(commits.first).to_contain_text('Revert "Merge etl/today into main"')
    history = ['Revert "Merge etl/today into main"', "Merge etl/today into main"]
    assert server.subjects("main") == history
    assert main.list_namespaces() == []
    assert not main.table_exists("sales.orders")

    # All of it survives kill -9: commits, rows, the token and the browser's session.
    graph = server.http("GET", f"{REPO}/graph").json()
    server.crash_and_restart()
    assert server.http("GET", f"{REPO}/graph").json() == graph
    assert server.subjects("main") == history
    assert rows(branch, "sales.customers") == CUSTOMERS.to_pylist()
    assert rows(server.iceberg("main~1", secret), "sales.orders") == ORDERS.to_pylist()

    # A revoked token fails on its next request.
    page = tab.open("/tokens")
    page.get_by_role("button", name="Revoke token nightly").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("row", name="nightly")).to_contain_text("revoked")
    with pytest.raises(UnauthorizedError, match="has been revoked"):
        branch.list_namespaces()
