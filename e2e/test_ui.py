"""The browser, beyond the main story."""

import re

from playwright.sync_api import expect

from harness import tables
from harness.server import ADMIN_TOKEN

HTML = "</script><img src=x onerror=alert(1)>&amp;"


def test_the_sign_in_link_works_once(server, admin, new_tab):
    expect(admin.page.get_by_role("banner")).to_contain_text("admin")

    page = new_tab(server).open(server.sign_in_link)

    expect(page.get_by_role("alert")).to_contain_text("That link has been used")


def test_signing_in_with_a_token_leads_back_and_signing_out_ends_it(server, new_tab):
    tab = new_tab(server)
    page = tab.open("/tokens")
    page.get_by_label("Token").fill("wrong")
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("not valid")

    page.get_by_label("Token").fill(server.token("viewer", "reader:main"))
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("alert")).to_contain_text("token:viewer lacks the admin role")

    cookies = {cookie["name"]: cookie["value"] for cookie in tab.context.cookies()}
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in to Morag")).to_be_visible()
    assert server.http("GET", "/", token=None, cookies=cookies).status_code == 303


def test_signing_in_never_leads_to_another_site(server, new_tab):
    page = new_tab(server).open("/sign-in?next=//example.invalid/")
    page.get_by_label("Token").fill(ADMIN_TOKEN)
    page.get_by_role("button", name="Sign in").click()
    expect(page).to_have_url(f"{server.url}/")


def test_pages_are_whole_without_javascript(server, new_tab):
    tables.create(server.iceberg(), "a.t", 1)
    page = new_tab(server, java_script_enabled=False).page

    page.goto(server.sign_in_link)
    page.get_by_role("link", name="Append 1 row to a.t").click()
    page.get_by_role("link", name="a.t", exact=True).click()

    expect(page.get_by_role("table", name="Schema")).to_contain_text("idlong")


def test_browsing_the_catalog_at_two_refs(server, admin):
    tables.create(server.iceberg(), "a.b.t", 1)
    server.ask("tag", "create", "v1")
    tables.append(server.iceberg(), "a.b.t", 2)
    page = admin.open("/catalog")
    snapshots = page.get_by_role("table", name="Snapshots").locator("tbody tr")

    for name in "abt":
        page.get_by_role("list", name="Contents").get_by_role("link", name=name, exact=True).click()
    expect(snapshots).to_have_count(2)
    page.get_by_label("At", exact=True).select_option("v1")
    expect(snapshots).to_have_count(1)
    page.reload()
    expect(page.get_by_label("At", exact=True)).to_have_value("v1")
    page.go_back()
    expect(snapshots).to_have_count(2)


def test_creating_and_deleting_refs(server, admin):
    page = admin.open("/branches")
    page.get_by_label("Name").fill("bad name")
    page.get_by_role("button", name="Create branch").click()
    expect(page.get_by_role("alert")).to_contain_text("not a valid ref name")

    page.get_by_label("Name").fill("release/1")
    page.get_by_label("Kind").select_option("tag")
    page.get_by_role("button", name="Create tag").click()
    page.get_by_role("button", name="Delete tag release/1").click()
    page.get_by_role("button", name="Cancel").click()
    assert len(server.ask("tag", "list")) == 1

    page.get_by_role("button", name="Delete tag release/1").click()
    page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(page.get_by_role("row", name="release/1")).to_have_count(0)
    assert server.ask("tag", "list") == []


def test_a_merge_publishes_only_what_the_page_showed(server, admin):
    server.ask("branch", "create", "dev")
    tables.create(server.iceberg("dev"), "a.t", 1)
    page = admin.open("/compare?source=dev")
    tables.append(server.iceberg("dev"), "a.t", 2)

    page.get_by_role("button", name="Merge into main").click()

    expect(page.get_by_role("status")).to_have_text("Merged into main")
    assert tables.read(server.iceberg(), "a.t") == [1]


def test_a_conflict_that_arises_after_the_preview_is_named(server, admin):
    tables.create(server.iceberg(), "a.t")
    server.ask("branch", "create", "dev")
    tables.append(server.iceberg("dev"), "a.t", 1)
    page = admin.open("/compare?source=dev")
    tables.append(server.iceberg(), "a.t", 1)

    page.get_by_role("button", name="Merge into main").click()

    expect(page.get_by_role("alert")).to_contain_text("a.t cannot be merged")
    assert tables.read(server.iceberg(), "a.t") == [1]


def test_a_rollback_notices_that_the_branch_has_moved(server, admin):
    main = server.iceberg()
    tables.create(main, "a.t", 1)
    tables.append(main, "a.t", 2)
    page = admin.open("/commit?ref=main~1")
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Roll back to here").click()
    expect(dialog.get_by_role("listitem")).to_have_text("modifieda.tdataSee changes")
    tables.append(main, "a.t", 3)

    dialog.get_by_role("button", name="Roll back").click()
    expect(dialog.get_by_role("alert")).to_contain_text("main has moved")
    assert tables.read(main, "a.t") == [1, 2, 3]

    page.keyboard.press("Escape")
    page.get_by_role("button", name="Roll back to here").click()
    dialog.get_by_role("button", name="Roll back").click()
    expect(page.get_by_role("status")).to_have_text("Rolled main back")
    assert tables.read(main, "a.t") == [1]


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

    page.get_by_label("Source").select_option("dev")
    expect(changes).to_have_text([added, removed])
    page.get_by_role("link", name="All differences").click()
    expect(changes).to_have_text(["removeda.later", added, removed])


def test_only_a_branch_is_offered_a_merge_or_an_undo(server, admin):
    server.iceberg().create_namespace("a")
    server.ask("tag", "create", "v1")
    server.ask("branch", "create", "dev")
    server.iceberg("dev").create_namespace("b")

    for url, buttons in [
        ("/compare?source=dev&target=main", 1),
        ("/compare?source=dev&target=v1", 0),
        (f"/commit?ref={server.head('main')}", 2),
        (f"/commit?ref={server.head('dev')}", 0),
        ("/commit?ref=v1", 0),
    ]:
        offered = admin.open(url).get_by_role("button", name=re.compile("Merge|Revert|Roll back"))
        expect(offered).to_have_count(buttons)


def test_history_shows_more_on_request(server, admin):
    for number in range(5):
        server.iceberg().create_namespace(f"n{number}")
    page = admin.open("/?limit=2")
    commits = page.get_by_role("list", name="Commits").get_by_role("listitem")
    expect(commits).to_have_count(2)

    page.get_by_role("link", name="Show more commits").click()

    expect(commits).to_have_count(5)
    expect(page.get_by_role("link", name="Show more commits")).to_have_count(0)


def test_names_and_messages_stay_text(server, admin):
    server.ask("branch", "create", "dev")
    server.iceberg("dev").create_namespace((HTML,))
    server.iceberg("dev").create_table((HTML, "100% & #?+"), tables.IDS, properties={HTML: HTML})
    server.ask("merge", "dev", "--into", "main", "-m", HTML)

    page = admin.open("/")
    for link, heading in [(HTML, HTML), (f"{HTML}.100% & #?+", "100% & #?+")]:
        page.get_by_role("link", name=link, exact=True).click()
        expect(page.get_by_role("heading", level=1)).to_have_text(heading)
        admin.open(page.url)
        expect(page.get_by_role("heading", level=1)).to_have_text(heading)
    expect(page.get_by_role("term").filter(has_text=HTML)).to_have_count(1)
    expect(page).to_have_title(f"{HTML}.100% & #?+ · Morag")
    expect(page.locator("img")).to_have_count(0)


def test_bad_addresses_explain_themselves(server, admin):
    for url, status, text in [
        ("/?ref=nope", 404, "no branch or tag named nope"),
        ("/?ref=a..b", 400, "not a valid ref name"),
        ("/?ref=%FF%", 400, "not a valid ref name"),
        ("/table", 400, "names no table"),
        ("/table?key=a.t", 404, "Table does not exist: a.t"),
        ("/commit", 404, "no commit at main yet"),
        ("/nowhere/%FF", 404, "no page at this address"),
    ]:
        response = admin.page.goto(url)
        admin.wait_until_hydrated()
        assert response.status == status, url
        assert "default-src 'self'" in response.headers["content-security-policy"]
        expect(admin.page.get_by_role("main")).to_contain_text(text)
