"""Table merges, row diffs and SQL in the browser."""

import pytest
from playwright.sync_api import expect

from harness import tables
from harness.events import Events, rows

HTML = "<img src=x onerror=alert(1)>"


@pytest.fixture
def main(server):
    events = Events(server).create()
    events.append(rows(1, 10, 11, 12))
    return events


def test_a_merged_table_leads_to_the_rows_that_the_branch_changed(admin, main):
    dev = main.fork("dev")
    main.append(rows(2, 20))
    dev.overwrite(1, [{"id": 10, "day": 1, "kind": 9}, *rows(1, 11, 13)])
    page = admin.open("/compare?source=dev")
    expect(page.get_by_role("list", name="Changes")).to_contain_text("on both sides, and merged")

    page.get_by_role("link", name="See changes to a.events").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("a.events")
    expect(page.get_by_role("table", name="Files")).to_contain_text("day=1+3 −3")  # noqa: RUF001
    expect(page.get_by_role("main")).to_contain_text("2 rows added, 2 removed")
    page.get_by_label("Key columns").fill("id")
    page.get_by_role("button", name="Pair rows").click()
    changes = page.get_by_role("table", name="Rows").locator("tbody tr")
    expect(changes).to_have_text(["changed1010 9", "removed1210", "added1311"])


def test_conflicts_are_resolved_one_by_one_on_the_head_that_was_seen(server, admin, main):
    tables.create(main.catalog, "a.t", 1)
    dev = main.fork("dev")
    main.delete(10)
    dev.delete(11)
    main.catalog.drop_table("a.t")
    tables.append(dev.catalog, "a.t", 2)

    def choose(page):
        merge = page.get_by_role("button", name="Merge into main")
        page.get_by_role("radiogroup", name="a.events").get_by_label("Keep main").check()
        expect(merge).to_be_disabled()
        page.get_by_role("radiogroup", name="a.t").get_by_label("Take dev").check()
        return merge

    page = admin.open("/compare?source=dev")
    expect(page.get_by_role("alert")).to_contain_text("both sides rewrote partition day=1")
    main.append(rows(2, 20))
    choose(page).click()
    expect(page.get_by_role("main")).to_contain_text("main has moved since this preview")
    page.get_by_role("button", name="Merge into main").click()
    expect(page.get_by_role("main")).to_contain_text("The branch has changed")
    choose(admin.open("/compare?source=dev")).click()

    expect(page.get_by_role("status")).to_have_text("Merged into mainUndo")
    assert (main.ids(), tables.read(main.catalog, "a.t")) == ([11, 12, 20], [1, 2])


def test_a_revert_that_conflicts_can_restore_the_table(admin, main):
    main.append(rows(1, 13))
    main.compact(1)
    page = admin.open("/commit?ref=main~1")
    page.get_by_role("button", name="Revert").click()

    page.get_by_label("Restore it to before this commit").check()
    page.get_by_role("dialog").get_by_role("button", name="Revert").click()

    expect(page.get_by_role("status")).to_have_text("Reverted on mainUndo")
    assert main.ids() == [10, 11, 12]


def test_a_rollback_leaves_the_tables_that_are_unticked(admin, main):
    tables.create(main.catalog, "a.t", 1)
    main.append(rows(1, 13))
    tables.append(main.catalog, "a.t", 2)
    page = admin.open("/commit?ref=main~2")
    page.get_by_role("button", name="Roll back to here").click()

    page.get_by_role("checkbox", name="a.t").uncheck()
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_have_text(
        ["modifieda.eventsdataSee changes"]
    )
    page.get_by_role("dialog").get_by_role("button", name="Roll back").click()

    expect(page.get_by_role("status")).to_have_text("Rolled main backUndo")
    assert (main.ids(), tables.read(main.catalog, "a.t")) == ([10, 11, 12], [1, 2])


def test_the_console_runs_cancels_and_downloads(admin, main):
    page = admin.open("/table?key=a.events")
    page.get_by_role("link", name="Query").click()
    statement, run = page.get_by_label("Statement"), page.get_by_role("button", name="Run")
    run.click()
    expect(page.get_by_role("heading", name="3 rows")).to_be_visible()

    statement.fill("SELECT max(value) FROM generate_series(1, 9000000000000)")
    run.click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("main")).to_contain_text("Cancelled.")

    statement.fill(f"SELECT '{HTML}' AS a, 9007199254740993 AS b, NULL AS c")
    statement.press("Control+Enter")
    cells = page.get_by_role("table", name="Result").get_by_role("cell")
    expect(cells).to_have_text([HTML, "9007199254740993", "null"])
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert download.value.path().read_text().splitlines()[1] == f"'{HTML},9007199254740993,"


def test_a_link_to_the_console_runs_nothing(server, admin):
    query = "CREATE BRANCH x -- </textarea><b>&amp;"
    page = admin.open("/sql?query=CREATE BRANCH x -- </textarea><b>%26amp;")

    expect(page.get_by_label("Statement")).to_have_value(query)
    assert len(server.ask("branch", "list")) == 1


def test_an_administrator_turns_table_merges_off(server, admin):
    page = admin.open("/repositories")
    page.get_by_label("When both sides have changed a table").select_option("false")
    page.get_by_role("form", name="Save").get_by_role("button").click()

    expect(page.get_by_role("status")).to_have_text("Saved the settings")
    assert server.ask("repo", "settings") == {"table_merge": False}
