"""Refs, comparisons and merges in the browser."""

import sqlite3
from contextlib import closing

from playwright.sync_api import expect

from harness import tables
from harness.browser import body_rows, confirm, create_ref, pick, submit
from harness.views import write_view

REFS = "Branches and tags"


def names(server, kind="branch"):
    return [ref["name"] for ref in server.ask(kind, "list")]


def test_creating_deleting_and_restoring_a_tag(server, admin):
    server.iceberg().create_namespace("a")
    page = admin.open("/branches")
    create_ref(page, "bad name")
    expect(page.get_by_role("alert")).to_contain_text("not a valid ref name")
    page.keyboard.press("Escape")

    create_ref(page, "release/1", kind="tag")
    confirm(page, "Delete tag release/1", "Cancel")
    assert names(server, "tag") == ["release/1"]
    confirm(page, "Delete tag release/1", "Delete")
    expect(page.get_by_role("row", name="release/1")).to_have_count(0)
    assert names(server, "tag") == []

    page.get_by_role("link", name="Undo").click()
    page.get_by_role("button", name="Restore tag release/1").click()
    expect(page.get_by_role("heading", name="Nothing to restore")).to_be_visible()
    assert (names(server, "tag"), server.head("release/1")) == (["release/1"], server.head("main"))


def test_stale_branches_are_deleted_together_but_not_one_that_has_moved(server, admin):
    for name in ("old/a", "old/b", "old/kept", "old/woken", "fresh"):
        server.ask("branch", "create", name)
    server.iceberg("old/a").create_namespace("work")
    server.iceberg().create_namespace("later")
    server.ask("protect", "old/kept")
    with closing(sqlite3.connect(server.folder / "morag-data/morag.db")) as database, database:
        database.execute(
            "UPDATE refs SET updated_at = updated_at - 31 * 86400000000 WHERE name <> 'fresh'"
        )
    page = admin.open("/branches")
    expect(page.get_by_role("row", name="old/a")).to_contain_text(
        "1 ahead, 1 behind31 days agostale"
    )
    expect(page.get_by_role("row", name="old/kept")).to_contain_text("protected")

    page.get_by_role("link", name="Stale").click()
    expect(body_rows(page, REFS)).to_have_count(4)
    page.get_by_label("Select all").check()
    page.get_by_role("button", name="Delete selected").click()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(
        ["old/a1 unmerged commit", "old/b", "old/woken"]
    )
    server.iceberg("old/woken").create_namespace("new")
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()

    expect(page.get_by_role("status")).to_contain_text("Deleted 2 refs")
    expect(page.get_by_role("alert")).to_contain_text("old/woken was not deleted")
    assert names(server) == ["fresh", "main", "old/kept", "old/woken"]
    page.get_by_role("link", name="Deleted", exact=True).click()
    page.get_by_role("button", name="Restore branch old/a").click()
    expect(body_rows(page, "Deleted refs")).to_have_count(1)
    assert server.iceberg("old/a").list_namespaces() == [("work",)]

    submit(admin.open("/branches"), "Search", Find_a_branch_or_tag="KEP")
    expect(body_rows(page, REFS)).to_contain_text(["old/kept"])
    expect(body_rows(page, REFS)).to_have_count(1)


def test_a_reset_is_undone_from_the_reflog(server, admin):
    server.ask("branch", "create", "dev")
    tables.create(server.iceberg("dev"), "a.t", 1)
    head = server.head("dev")
    server.ask("sql", "ASSIGN BRANCH dev TO main")

    confirm(admin.open("/branch?name=dev"), f"Restore dev to {head[:10]}", "Restore")

    expect(body_rows(admin.page, "Reflog")).to_have_count(6)
    assert server.head("dev") == head


def test_a_comparison_has_a_summary_and_then_each_table(server, admin):
    tables.create(server.iceberg(), "a.t", 1)
    write_view(server, "main", "a.v", "SELECT id\nFROM t\nWHERE id > 0")
    server.ask("branch", "create", "dev")
    dev = server.iceberg("dev")
    for name in "xy":
        tables.create(dev, f"a.{name}", 7)
    tables.append(dev, "a.t", 42)
    with dev.load_table("a.t").update_schema() as change:
        change.rename_column("id", "key")
    write_view(server, "dev", "a.v", "SELECT id\nFROM t\nWHERE id > 1")

    page = admin.open("/compare?source=dev")

    expect(page.locator(".figures > div")).to_have_text(
        ["Added2", "Modified2", "Removed0", "Conflicts0"]
    )
    table, view, _, closed = (page.locator("details").nth(index) for index in range(4))
    expect(table.get_by_role("table", name="Definition")).to_contain_text("column name keyidkey")
    expect(table.get_by_role("table", name="Files")).to_contain_text("The whole table+1")
    expect(table.get_by_role("table", name="Rows").locator("tbody tr")).to_have_text(["added42"])
    expect(view.locator("del, ins")).to_have_text(["WHERE id > 0", "WHERE id > 1"])
    expect(closed).to_have_text("a.y")
    closed.get_by_text("a.y").click()
    expect(closed).to_contain_text("1 row added")


def test_the_two_kinds_of_comparison(server, admin):
    tables.create(server.iceberg(), "a.old")
    server.ask("branch", "create", "dev")
    server.iceberg("dev").rename_table("a.old", "a.new")
    tables.create(server.iceberg(), "a.later")
    page = admin.open("/compare")
    changes = page.get_by_role("list", name="Changes").get_by_role("listitem")
    added, removed = (
        "addeda.newrenamed from a.oldSee changes",
        "removeda.oldrenamed to a.newSee changes",
    )

    pick(page, "Source", "dev")
    expect(changes).to_have_text([added, removed])
    page.get_by_role("link", name="All differences").click()
    expect(changes).to_have_text(["removeda.laterSee changes", added, removed])
    page.get_by_role("link", name="Swap").click()
    expect(changes.first).to_have_text("addeda.laterSee changes")


def test_a_merge_tells_of_new_commits_and_publishes_only_what_the_page_showed(server, admin):
    server.ask("branch", "create", "dev")
    tables.create(server.iceberg("dev"), "a.t", 1)
    page = admin.open("/compare?source=dev")
    merge = page.get_by_role("button", name="Merge into main")
    tables.append(server.iceberg("dev"), "a.t", 2)

    merge.dblclick(delay=150)
    expect(page.get_by_role("alert")).to_contain_text("dev has moved since this preview")
    assert server.subjects("main") == []
    page.get_by_role("button", name="Preview again").click()
    expect(page.get_by_role("main")).to_contain_text("4 commits ahead")
    tables.append(server.iceberg("dev"), "a.t", 3)
    merge.click()
    expect(page.get_by_role("alert")).to_be_visible()
    merge.click()

    expect(page.get_by_role("status")).to_have_text("Merged into mainUndo")
    assert tables.read(server.iceberg(), "a.t") == [1, 2]


def test_a_conflict_that_arises_after_the_preview_is_named(server, admin):
    tables.create(server.iceberg(), "a.t")
    server.ask("branch", "create", "dev")
    tables.append(server.iceberg("dev"), "a.t", 1)
    page = admin.open("/compare?source=dev")
    tables.append(server.iceberg(), "a.t", 1)

    for notice in ("main has moved", "a.t cannot be merged"):
        page.get_by_role("button", name="Merge into main").click()
        expect(page.get_by_role("main")).to_contain_text(notice)

    assert tables.read(server.iceberg(), "a.t") == [1]


def test_a_merge_is_undone_and_then_restored(server, admin):
    tables.create(server.iceberg(), "a.t", 1)
    server.ask("branch", "create", "dev")
    tables.append(server.iceberg("dev"), "a.t", 2)
    page = admin.open("/compare?source=dev")
    revert = page.get_by_role("dialog").get_by_role("button", name="Revert")
    page.get_by_role("button", name="Merge into main").click()
    page.get_by_role("link", name="Undo").click()
    revert.click()
    expect(page.get_by_role("status")).to_contain_text("Reverted on main")
    tables.append(server.iceberg(), "a.t", 3)
    assert tables.read(server.iceberg(), "a.t") == [1, 3]

    main = admin.open("/compare?source=dev").get_by_role("main")
    expect(main).to_contain_text("An earlier merge of dev was reverted")
    page.get_by_role("link", name="Restore the changes").click()
    revert.click()

    expect(page.get_by_role("status")).to_contain_text("Reverted on main")
    assert tables.read(server.iceberg(), "a.t") == [1, 2, 3]
    admin.open("/compare?source=dev")
    expect(main).to_contain_text("Nothing to merge")
    expect(main).not_to_contain_text("earlier merge")
