"""The commit graph in the browser, and what can be done from a commit."""

import re
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from harness import tables
from harness.browser import commit_rows, confirm, pick, submit, type_and_choose
from harness.imported import History

# For each row that has elements: its subject, and where lines touch its top and its bottom.
ROWS = """() => [...document.querySelectorAll(".graph > li")].map(row => {
    const ends = y => [...row.querySelectorAll(".edge")].flatMap(path =>
        path.getAttribute("d").split("M").filter(Boolean).flatMap(part => {
            const x = y ? part.match(/^(\\d+) 0V40$|(\\d+) 40$/) : part.match(/^(\\d+) 0/);
            return x ? [`${x[1] ?? x[2]} ${path.classList[1]}`] : [];
        }));
    const distinct = all => [...new Set(all)].sort();
    return [row.querySelector(".subject").textContent, distinct(ends(0)), distinct(ends(40))];
})"""


@pytest.fixture
def long_history(server):
    """1,500 commits. Each side line spans pages, and is merged and then deleted, or stays open."""
    history = History(server)
    history.commit("main")
    history.fork("open")
    for number in range(10):
        history.fork(f"side{number}")
        for turn in range(149):
            history.commit(["main", f"side{number}", "open"][turn % 3], author=f"job{turn % 2}")
        history.commit("main", merged=f"side{number}")
    history.publish({"open": "open"})


def scroll_to(page, row):
    """Goes on as fast as pages arrive."""
    page.wait_for_function(
        """row => {
            const list = document.querySelector(".graph");
            scrollBy(0, list.getBoundingClientRect().top + row * 40 + 1);
            return list.getBoundingClientRect().top < -row * 40;
        }""",
        arg=row,
    )


def test_scrolling_shows_every_commit_with_unbroken_lanes_and_few_elements(long_history, admin):
    page, seen = admin.open("/"), {}
    for top in range(0, 1480, 40):
        scroll_to(page, top)
        expect(page.locator(".graph")).to_have_css("padding-top", f"{max(top - 20, 0) * 40}px")
        rows = page.evaluate(ROWS)
        assert len(rows) <= 80
        seen.update(enumerate(rows, max(top - 20, 0)))

    rows = [seen[index] for index in range(len(seen))]
    numbers = [int(row[0].split()[1]) for row in rows if row[0].startswith("Commit")]
    assert numbers == [n for n in range(1501, 1501 - len(rows), -1) if n % 150 != 1 or n == 1]
    assert len(rows) >= 1480
    assert [(a[0], a[2], b[1]) for a, b in pairwise(rows) if a[2] != b[1]] == []
    assert max(len(row[2]) for row in rows) == 3


def test_back_and_reload_keep_the_place(long_history, admin):
    page = admin.open("/")
    scroll_to(page, 700)
    page.wait_for_url(re.compile("#[0-9a-f]{10}$"))
    top = page.get_by_role("link", name="Commit 801", exact=True)
    expect(top).to_be_in_viewport()

    page.get_by_role("link", name="Commit 795", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Commit 795")
    page.go_back()
    expect(top).to_be_in_viewport()
    page.reload()
    expect(top).to_be_in_viewport()


def test_jumping_to_a_date_and_to_a_hash(long_history, server, admin):
    page = admin.open("/")
    submit(page, "Jump", Hash_or_date="2024-01-02")
    expect(commit_rows(page).first).to_contain_text("Commit 47")

    wanted = server.ask("log", "open")[30]
    submit(page, "Jump", Hash_or_date=wanted["id"][:9])
    expect(commit_rows(page).first).to_contain_text(wanted["meta"]["message"])
    page.get_by_role("link", name="Back to the newest commits").click()
    expect(commit_rows(page).first).to_contain_text("Merge side9 into main")


def test_filters_combine_and_stay_in_the_address(long_history, admin):
    page = admin.open("/")
    page.get_by_text("Filters").click()
    submit(page, "Filter", Message="commit 12", Author="JOB1", **{"To_(UTC)": "2024-01-06"})
    subjects = commit_rows(page).locator(".subject")
    expect(subjects).to_have_text([f"Commit {n}" for n in (129, 127, 125, 123, 121)])

    pick(page, "Show", "open")
    expect(subjects).to_have_text(["Commit 127", "Commit 121"])
    page.reload()
    expect(page.get_by_label("Author")).to_have_value("JOB1")
    expect(subjects).to_have_text(["Commit 127", "Commit 121"])
    submit(page, "Filter", Table_or_namespace="absent")
    expect(page.get_by_role("heading", name="No commit matches")).to_be_visible()


def test_new_commits_appear_and_colours_stay(server, admin):
    page = admin.open("/")
    server.iceberg().create_namespace("a")
    expect(commit_rows(page)).to_have_count(1)
    server.ask("branch", "create", "dev")
    server.iceberg("dev").create_namespace("b")
    node = commit_rows(page).filter(has_text="namespace b").locator(".node")
    expect(node).to_have_count(1)
    colour = node.get_attribute("class")

    server.ask("branch", "create", "other")
    server.iceberg("other").create_namespace("c")
    server.ask("merge", "dev", "--into", "main")
    server.ask("branch", "delete", "dev")

    expect(commit_rows(page).first).to_contain_text("Merge dev into main")
    expect(page.get_by_title("branch dev")).to_have_count(0)
    expect(node).to_have_attribute("class", colour)


def test_new_commits_do_not_move_what_is_being_read(long_history, server, admin):
    page = admin.open("/")
    scroll_to(page, 50)
    server.iceberg().create_namespace("news")

    offer = page.get_by_role("button", name="Show new commits")
    expect(offer).to_be_visible()
    expect(page.get_by_role("link", name="Commit 1451", exact=True)).to_be_in_viewport()
    offer.click()
    expect(commit_rows(page).first).to_contain_text("namespace news")


def test_a_branch_a_tag_and_a_comparison_from_a_commit(server, admin):
    tables.create(server.iceberg(), "a.t", 1)
    for button, kind in [("Branch from this commit", "branch"), ("Tag this commit", "tag")]:
        page = admin.open("/commit?ref=main~1")
        page.get_by_role("button", name=button).click()
        page.get_by_label("Name").fill(f"old-{kind}")
        page.keyboard.press("Enter")

        expect(page.get_by_role("status")).to_have_text(f"Created {kind} old-{kind}")
        assert server.head(f"old-{kind}") == server.ask("log")[1]["id"]
    admin.open("/commit?ref=main~1").get_by_role("main").get_by_role("link", name="Compare").click()
    expect(page.get_by_role("main")).to_contain_text("1 row removed")


def test_a_cherry_pick_is_previewed_and_can_be_undone(server, admin):
    tables.create(server.iceberg(), "a.t", 1)
    server.ask("branch", "create", "dev")
    for row in (2, 3):
        tables.append(server.iceberg("dev"), "a.t", row)
    page = admin.open("/commit?ref=dev")

    page.get_by_role("button", name="Cherry-pick").click()
    type_and_choose(page, "main")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("listitem")).to_contain_text(["a.t"])
    assert tables.read(server.iceberg(), "a.t") == [1]
    dialog.get_by_role("button", name="Cherry-pick").click()
    expect(page.get_by_role("status")).to_contain_text("Cherry-picked onto main")
    assert tables.read(server.iceberg(), "a.t") == [1, 3]

    page.get_by_role("link", name="Undo").click()
    dialog.get_by_role("button", name="Revert").click()
    expect(page.get_by_role("status")).to_contain_text("Reverted on main")
    assert tables.read(server.iceberg(), "a.t") == [1]


def test_a_rollback_notices_that_the_branch_has_moved_and_can_be_undone(server, admin):
    main = server.iceberg()
    tables.create(main, "a.t", 1)
    tables.append(main, "a.t", 2)
    page = admin.open("/commit?ref=main~1")
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Roll back to here").click()
    expect(dialog.get_by_role("listitem")).to_have_text("modifieda.tdataSee changes")
    tables.append(main, "a.t", 3)

    for notice in ("main has moved since this preview", "main has moved from"):
        dialog.get_by_role("button", name="Roll back").click()
        expect(dialog).to_contain_text(notice)
    assert tables.read(main, "a.t") == [1, 2, 3]

    dialog.get_by_role("button", name="Preview again").click()
    expect(dialog.get_by_role("alert")).to_have_count(0)
    dialog.get_by_role("button", name="Roll back").click()
    expect(page.get_by_role("status")).to_have_text("Rolled main backUndo")
    assert tables.read(main, "a.t") == [1]
    page.get_by_role("link", name="Undo").click()
    dialog.get_by_role("button", name="Revert").click()
    expect(page.get_by_role("status")).to_contain_text("Reverted on main")
    assert tables.read(main, "a.t") == [1, 2, 3]


def test_a_commit_found_by_its_hash_is_reverted_on_its_own_branch(server, admin):
    server.ask("branch", "create", "dev")
    server.iceberg("dev").create_namespace("a")

    confirm(admin.open(f"/commit?ref={server.head('dev')}"), "Revert", "Revert")

    expect(admin.page.get_by_role("status")).to_contain_text("Reverted on dev")


def test_a_filtered_list_keeps_its_ref_and_leads_to_merged_commits_too(server, admin):
    server.iceberg().create_namespace("shared")
    for name in ("dev", "side"):
        server.ask("branch", "create", name)
    server.iceberg("side").create_namespace("brought")
    server.ask("merge", "side", "--into", "dev")

    for text, branch in [("shared", "dev"), ("brought", "side")]:
        page = admin.open(f"/?ref=dev&text={text}")
        page.get_by_role("link", name=f"namespace {text}").click()
        page.get_by_role("button", name="Roll back to here").click()
        expect(page.get_by_role("dialog")).to_contain_text(f"Roll {branch} back")


def test_a_dialog_stays_until_its_write_has_ended(server, admin):
    server.iceberg().create_namespace("a")
    page, held = admin.open("/commit?ref=main&preview=revert"), []
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("adds a commit")
    page.route("**/revert", lambda route: held.append(route))
    with page.expect_request("**/revert"):
        dialog.get_by_role("button", name="Revert").click()

    page.keyboard.press("Escape")
    expect(dialog.get_by_role("button", name="Cancel")).to_be_disabled()
    held[0].continue_()
    expect(page.get_by_role("status")).to_contain_text("Reverted on main")


def test_what_may_not_be_done_is_disabled_with_the_reason(server, admin, new_tab):
    server.iceberg().create_namespace("a")
    server.ask("tag", "create", "v1")
    server.ask("branch", "create", "dev")
    server.iceberg("dev").create_namespace("b")
    server.ask("protect", "main")
    reader = new_tab(server).sign_in(server.token("r", "reader:*"))
    writer = new_tab(server).sign_in(server.token("w", "writer:*"))

    for tab, url, name, reason in [
        (reader, "/commit?ref=dev", "Revert", "lacks the writer role for dev"),
        (reader, "/commit?ref=dev", "Cherry-pick", "lacks the writer role for any ref"),
        (reader, "/branches", "New branch or tag", "lacks the writer role"),
        (reader, "/branches", "Delete branch dev", "lacks the writer role for dev"),
        (writer, "/commit?ref=dev", "Tag this commit", "lacks the maintainer role"),
        (writer, "/commit?ref=main", "Roll back to here", "main, which is protected"),
        (writer, "/compare?source=dev", "Merge into main", "main, which is protected"),
        (writer, "/branch?name=dev", "Protect dev", "lacks the admin role"),
        (writer, "/branch?name=dev", "Restore dev to", "lacks the maintainer role"),
        (admin, "/compare?source=dev&target=v1", "Merge", "only the head of a branch"),
        (admin, "/commit?ref=v1", "Revert", "not reached through a branch"),
        (admin, "/branches", "Delete branch main", "default branch"),
        (admin, "/connect", "Create a write token", "protected"),
    ]:
        button = tab.open(url).get_by_role("button", name=name)
        expect(button).to_be_disabled()
        expect(button).to_have_attribute("title", re.compile(reason))
        expect(button).not_to_have_attribute("disabled", "")
        button.press("Enter")
        expect(tab.page.get_by_role("status")).to_contain_text(reason)
        expect(tab.page.get_by_role("dialog")).to_have_count(0)
    expect(writer.open("/commit?ref=dev").get_by_role("button", name="Revert")).to_be_enabled()
