"""The catalog, tables, views and the guide to connecting, in the browser."""

import json
import re
import time
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
from playwright.sync_api import expect
from pyiceberg.transforms import BucketTransform, IdentityTransform
from pyiceberg.types import StringType

from harness import documented, nessie, tables
from harness.browser import body_rows, commit_rows, pick, picker, submit
from harness.server import ADMIN_TOKEN
from harness.sql import duck
from harness.views import write_view


def go(page, tab):
    page.get_by_role("navigation", name="Parts").get_by_role("link", name=tab).click()


def clipboard(page, button):
    page.get_by_role("button", name=button).click()
    expect(page.get_by_role("button", name="Copied").last).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def test_browsing_at_a_ref_and_at_a_time(server, admin):
    tables.create(server.iceberg(), "a.b.t", 1)
    server.ask("tag", "create", "v1")
    tables.append(server.iceberg(), "a.b.t", 2)
    then = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S")
    time.sleep(1)
    tables.append(server.iceberg(), "a.b.t", 3)
    page = admin.open("/catalog")
    snapshots = body_rows(page, "Snapshots")

    for name in "abt":
        page.get_by_role("list", name="Contents").get_by_role("link", name=name, exact=True).click()
    expect(snapshots).to_have_count(3)
    picker(page, "At").click()
    page.get_by_label("main as of").fill(then.removesuffix(":00"))
    page.get_by_role("button", name="Go", exact=True).click()
    expect(snapshots).to_have_count(2)
    pick(page, "At", "v1")
    expect(snapshots).to_have_count(1)
    page.reload()
    expect(picker(page, "At")).to_have_text("v1")
    page.go_back()
    expect(snapshots).to_have_count(2)
    expect(picker(page, "At")).to_have_text(f"main as of {then.replace('T', ' ')} UTC")
    page.go_forward()
    expect(snapshots).to_have_count(1)


def test_the_tree_stays_unfolded_and_search_looks_at_any_depth(server, admin):
    for name in ("eu.sales.orders", "us.Orders", "us.people"):
        tables.create(server.iceberg(), name)
    server.ask("tag", "create", "v1")
    server.iceberg().drop_table("us.Orders")
    page = admin.open("/table?key=eu.sales.orders")
    tree = page.get_by_role("navigation", name="Namespaces")
    expect(tree.locator("[aria-current]")).to_have_text("orders")

    tree.get_by_role("button", name="Contents of us").click()
    tree.get_by_role("link", name="people").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("people")
    expect(tree.get_by_role("link")).to_have_text(["eu", "sales", "orders", "us", "people"])
    tables.create(server.iceberg(), "us.new")
    tree.get_by_role("link", name="orders").click()
    expect(tree.get_by_role("link")).to_have_text(["eu", "sales", "orders", "us", "new", "people"])

    submit(admin.open("/catalog"), "Search", Find_in_the_catalog="order")
    found = page.get_by_role("list", name="Contents").get_by_role("link")
    expect(found).to_have_text(["eu.sales.orders"])
    pick(page, "At", "v1")
    expect(found).to_have_text(["eu.sales.orders", "us.Orders"])
    page.get_by_label("Find in the catalog").fill("typed")
    page.go_back()
    expect(page.get_by_label("Find in the catalog")).to_have_value("order")


def test_every_tab_of_a_table(server, admin):
    main = server.iceberg()
    main.create_namespace("a")
    rows = pa.table({"id": [5, -3], "at": [{"city": "Oban"}, {"city": None}]})
    table = main.create_table("a.first", rows.schema, properties={"owner": "finance"})
    table.append(rows)
    first = table.current_snapshot().snapshot_id
    server.ask("branch", "create", "behind")
    for _ in range(4):
        table.append(rows.slice(0, 1))
    table.update_schema().add_column("note", StringType()).commit()
    table.update_spec().add_field("id", BucketTransform(4)).commit()
    table.update_sort_order().desc("id", IdentityTransform()).commit()
    client = nessie.Nessie(server.url, ADMIN_TOKEN)
    client.rename("main", "a.first", "a.t@dev")
    tables.create(main, "a.other")
    for name in ("same", "dropped"):
        server.ask("branch", "create", name)
    client.commit("dropped", nessie.delete("a.t@dev"))

    page = admin.open("/table?key=a.t@dev")
    expect(page.locator(".figures dd")).to_have_text(["6", "5", re.compile("kB"), "5"])
    expect(body_rows(page, "Schema").locator("td:first-child")).to_have_text(
        ["id", "at", "at.city", "note"]
    )
    assert clipboard(page, "Copy Location") == table.location()

    go(page, "Rows")
    expect(body_rows(page, "Result")).to_have_count(6)
    expect(body_rows(page, "Result").filter(has_text="-3")).to_have_text('-3{"city":null}null')
    go(page, "Evolution")
    expect(body_rows(page, "Definition")).to_have_text(["column notestring"])
    expect(body_rows(page, "Partition specs")).to_have_text(
        ["1currentbucket[4](id)", "0not partitioned"]
    )
    expect(body_rows(page, "Sort orders").first).to_have_text("1currentid desc")

    go(page, "Files")
    expect(page.get_by_role("main")).to_contain_text("5 data files are under 33.6 MB")
    statistics = body_rows(page, "Column statistics").first.locator("td")
    expect(statistics).to_have_text(["id", "long", "-3", "5", "6", "0", re.compile(" B")])
    body_rows(page, "Manifests").first.get_by_role("link").click()
    expect(body_rows(page, "Files")).to_have_count(1)
    body_rows(page, "Files").get_by_role("link").click()
    expect(page.get_by_role("term")).to_have_text(["Manifest", "File"])
    expect(statistics.nth(2)).to_have_text("5")

    go(page, "Snapshots")
    expect(page.get_by_role("img", name="Rows in data files: from 2 to 6")).to_be_visible()
    expect(page.get_by_role("img", name="Size: from")).to_be_visible()
    page.get_by_role("link", name=str(first)).click()
    expect(page.get_by_role("main")).to_contain_text(f"1 file of snapshot {first}")
    expect(page.get_by_role("main")).not_to_contain_text("small files")

    go(page, "Commits")
    expect(commit_rows(page)).to_have_count(10)
    expect(commit_rows(page).last).to_contain_text("Create table a.first")
    go(page, "Branches")
    expect(body_rows(page, "Branches that differ")).to_have_text(
        ["behindbehindnamed a.firstSee changes", "droppedchanged thereabsentSee changes"]
    )
    go(page, "Properties")
    expect(page.get_by_role("row", name="owner")).to_have_text("ownerfinance")
    go(page, "Metadata")
    assert json.loads(clipboard(page, "Copy metadata"))["snapshots"][0]["snapshot-id"] == first


def test_a_wide_schema_is_filtered_and_unfolded(server, admin):
    server.iceberg().create_namespace("a")
    server.iceberg().create_table("a.t", pa.schema([(f"c{n}", pa.int64()) for n in range(200)]))
    page = admin.open("/table?key=a.t")
    expect(body_rows(page, "Schema")).to_have_count(50)

    page.get_by_role("button", name="Show more").click()
    expect(body_rows(page, "Schema")).to_have_count(200)
    page.get_by_label("Filter schema").fill("C19")
    expect(body_rows(page, "Schema")).to_have_count(11)


def test_a_view_shows_its_sql_and_versions(server, admin):
    server.iceberg().create_namespace("a")
    for limit in (1, 2):
        write_view(server, "main", "a.v", f"SELECT id\nFROM t\nLIMIT {limit}")
    page = admin.open("/catalog?namespace=a")

    page.get_by_role("list", name="Contents").get_by_role("link").click()
    assert clipboard(page, "Copy SQL for spark") == "SELECT id\nFROM t\nLIMIT 2"
    go(page, "Versions")
    expect(page.locator("summary")).to_contain_text(["Version 2current", "Version 1"])
    expect(page.locator("del, ins")).to_have_text(["LIMIT 1", "LIMIT 2"])
    go(page, "Commits")
    expect(commit_rows(page)).to_have_count(2)


def test_a_table_warns_when_a_nessie_client_has_let_engines_delete_its_files(server, admin):
    tables.create(server.iceberg(), "a.t", 1)
    expect(admin.open("/table?key=a.t").get_by_role("main")).not_to_contain_text("turned on")
    client = nessie.Nessie(server.url, ADMIN_TOKEN)
    content = client.content("main", "a.t")
    old = Path(content["metadataLocation"].removeprefix("file://"))
    metadata = json.loads(old.read_text())
    metadata["properties"]["gc.enabled"] = "True"
    new = old.with_name("99999-new.metadata.json")
    new.write_text(json.dumps(metadata))
    client.commit("main", nessie.put("a.t", {**content, "metadataLocation": f"file://{new}"}))

    expect(admin.open("/table?key=a.t").get_by_role("main")).to_contain_text("turned on gc.enabled")


def test_the_guide_has_the_settings_that_the_engines_are_tested_with(server, admin):
    server.ask("branch", "create", documented.BRANCH)
    page = admin.open("/connect")
    pick(page, "Branch", documented.BRANCH)
    expect(picker(page, "Branch")).to_have_text(documented.BRANCH)

    for engine in ("PyIceberg", "DuckDB", "Spark", "Flink", "dbt"):
        shown = page.get_by_label(f"{engine} settings", exact=True)
        expect(shown).to_contain_text("lake" if engine == "dbt" else server.url)
        assert shown.text_content() == documented.example(engine, server, "morag_…")
    for engine in ("Trino", "Spark, as a Nessie catalog", "Trino, as a Nessie catalog"):
        expect(page.get_by_label(f"{engine} settings", exact=True)).to_contain_text(
            documented.BRANCH
        )


def test_an_empty_repository_opens_on_a_guide_whose_settings_work(server, admin):
    server.ask("repo", "create", "eu")
    page = admin.open("/?repo=eu")

    page.get_by_role("button", name="Create a write token").click()
    expect(page.get_by_role("alert")).to_contain_text("is filled in below")
    pasted = {}
    exec(clipboard(page, "Copy PyIceberg settings"), pasted)
    tables.create(pasted["catalog"], "a.t", 7)
    page.get_by_text("DuckDB", exact=True).click()

    assert duck(page.get_by_label("DuckDB settings", exact=True).inner_text())("FROM lake.a.t") == [
        (7,)
    ]
    assert server.subjects("main") == []
