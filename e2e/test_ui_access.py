"""An administrator runs access control from the browser."""

from playwright.sync_api import expect

from harness import tables
from harness.browser import confirm, create_ref, submit
from harness.server import PASSWORD, REPO

HTML = "<img src=x onerror=alert(1)>"


def test_from_an_invitation_to_a_first_commit(server, admin, new_tab):
    tables.create(server.iceberg(), "sales.orders", 1)
    for branch in ("etl/a", "etl/b", "other"):
        server.ask("branch", "create", branch)
    page = admin.open("/people")
    submit(page, "Create account", Name="ann")
    link = page.get_by_label("Sign-in link").inner_text()
    submit(page, "Create group", Group_name=HTML)
    page.get_by_role("button", name=f"Edit group {HTML}").click()
    page.get_by_label("Members").fill("ann")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("table", name="Accounts")).to_contain_text(HTML)

    ann = new_tab(server)
    expect(ann.open(link).get_by_role("main")).to_contain_text("You have no access yet")
    submit(ann.page, "Set password", New_password=PASSWORD)
    expect(ann.page.get_by_role("heading", name="Change your password")).to_be_visible()

    page.get_by_role("link", name="Rules").click()
    form = page.get_by_role("form", name="Add rule")
    form.get_by_label("Refs").press_sequentially("etl/*")
    expect(form.get_by_role("link")).to_have_text(["etl/a", "etl/b"])
    submit(page, "Add rule", Who=f"group:{HTML}", Role="writer")
    row = (
        page.get_by_role("table", name="Who may do what").get_by_role("row").filter(has_text="ann")
    )
    expect(row.get_by_role("cell")).to_have_text(["none", "writer", "writer", "none"])
    submit(page, "Add rule", Effect="deny", Who="ann", Role="writer", Refs="etl/b")
    expect(row.get_by_role("cell")).to_have_text(["none", "writer", "reader", "none"])

    row.get_by_role("link", name="reader").click()
    submit(page, "Explain", Action="commit", Table="sales.orders")
    expect(page.get_by_role("region", name="Decision")).to_contain_text(
        "rule 2 (deny ann writer:etl/b) takes it away"
    )

    ann.page.get_by_role("button", name="Sign out").click()
    ann.page.wait_for_url("**/sign-in")
    ann.open("/branch?name=etl/a").get_by_label("Name").fill("ann")
    ann.page.get_by_label("Password").fill(PASSWORD)
    ann.page.get_by_role("button", name="Sign in").click()
    ann.page.get_by_role("button", name="Create a write token").click()
    secret = ann.page.get_by_label("Secret", exact=True).inner_text()
    tables.append(server.iceberg("etl/a", secret), "sales.orders", 2)
    expect(admin.open("/branch?name=etl/a").get_by_role("table", name="Tokens")).to_contain_text(
        "writer:etl/aann"
    )
    expect(admin.open("/branch?name=etl/b").get_by_role("main")).to_contain_text(
        "No token reaches it"
    )

    confirm(admin.open("/rules"), "Delete rule 1", "Delete")
    expect(page.get_by_role("status")).to_contain_text("Deleted rule 1")
    assert server.http("GET", f"{REPO}/refs", secret).status_code == 404
    confirm(admin.open("/people"), "Disable ann", "Disable")
    expect(page.get_by_role("button", name="Enable ann")).to_be_visible()
    assert server.http("GET", f"{REPO}/refs", secret).status_code == 401
    confirm(page, "Demote admin", "Demote")
    expect(page.get_by_role("alert")).to_contain_text("would leave no administrator")


def test_protecting_a_branch_and_reverting_on_it_with_a_reason(server, admin):
    tables.create(server.iceberg(), "a.t", 1)
    page = admin.open("/branch?name=main")
    confirm(page, "Protect main", "Protect")
    expect(page.get_by_role("main")).to_contain_text("only by a maintainer's merge")

    confirm(admin.open("/commit?ref=main"), "Revert", "Revert")
    expect(page.get_by_role("alert")).to_contain_text("needs a reason")
    page.get_by_label("Reason").fill(HTML)
    page.get_by_role("dialog").get_by_role("button", name="Revert").click()
    expect(page.get_by_role("status")).to_contain_text("Reverted on main")

    submit(admin.open("/audit"), "Filter", Kind="ref", Containing="reason")
    expect(page.get_by_role("table", name="Audit log").get_by_role("row")).to_have_count(2)
    expect(page.get_by_role("table", name="Audit log")).to_contain_text(HTML)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export all as CSV").click()
    assert download.value.path().read_text().count("\n") == 2

    submit(admin.open("/rules"), "Protect", Branch_or_pattern="release/*")
    expect(page.get_by_role("status")).to_contain_text("Protected release/*")
    confirm(page, "Unprotect main", "Unprotect")
    expect(page.get_by_role("table", name="Protected branches").get_by_role("row")).to_have_count(2)


def test_rotating_a_token(server, admin):
    old = server.token("job", "reader:main")
    page = admin.open("/tokens")
    page.get_by_role("button", name="Rotate token job").click()
    page.get_by_label("The old secret works").select_option(label="no longer")
    page.get_by_role("dialog").get_by_role("button", name="Rotate").click()
    new = page.get_by_label("Secret", exact=True).inner_text()

    assert [server.http("GET", f"{REPO}/log", secret).status_code for secret in (old, new)] == [
        401,
        200,
    ]


def test_a_repository_from_creation_to_deletion(server, admin, new_tab, tmp_path):
    page = admin.open("/repositories")
    submit(page, "Create repository", Name="eu")
    page.get_by_role("button", name="Set warehouse of eu").click()
    page.get_by_label("New warehouse").fill(str(tmp_path))
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    expect(page.get_by_role("table", name="Repositories")).to_contain_text(str(tmp_path))
    admin.wait_until_hydrated()

    page.get_by_label("Repository", exact=True).select_option("eu")
    page.wait_for_url("**/?repo=eu")
    page.get_by_role("link", name="Branches", exact=True).click()
    create_ref(page, "only-in-eu")
    page.get_by_role("link", name="Manage only-in-eu").click()
    page.get_by_role("button", name="Create a read token").click()
    expect(page.get_by_label("PyIceberg snippet")).to_contain_text("/repos/eu/iceberg/only-in-eu")
    assert [branch["name"] for branch in server.ask("branch", "list")] == ["main"]

    visitor = new_tab(server)
    visitor.context.request.post(
        "/morag/v1/session", data={"secret": page.get_by_label("Secret", exact=True).inner_text()}
    )
    expect(visitor.open("/")).to_have_url(f"{server.url}/?repo=eu")

    admin.open("/repositories").get_by_role("button", name="Delete repository eu").click()
    delete = page.get_by_role("button", name="Delete for good")
    expect(delete).to_be_disabled()
    page.get_by_label("Type its name to confirm").fill("eu")
    delete.click()
    expect(page.get_by_role("table", name="Repositories").get_by_role("row")).to_have_count(2)
