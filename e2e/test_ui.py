"""What every page has in common: signing in, addresses, the palette, themes and assets."""

import re

import pyarrow as pa
import requests
from playwright.sync_api import expect

from harness import tables
from harness.browser import pick, picker, type_and_choose
from harness.imported import History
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
    page.get_by_role("link", name="Properties").click()
    expect(page.get_by_role("cell", name=HTML, exact=True)).to_have_count(2)
    page.get_by_role("link", name="Rows", exact=True).click()
    expect(page.get_by_role("main")).to_contain_text("The table has no rows")
    expect(page).to_have_title(f"{HTML}.100% & #?+ · Morag")
    expect(page.locator("img")).to_have_count(0)


def test_bad_addresses_explain_themselves(server, admin):
    for url, status, text in [
        ("/?ref=nope", 404, "no branch or tag named nope"),
        ("/?ref=a..b", 400, "not a valid ref name"),
        ("/?ref=%FF%", 400, "not a valid ref name"),
        ("/table", 400, "names no table"),
        ("/table?key=a.t", 404, "Table does not exist: a.t"),
        ("/table?key=a.t&tab=x", 400, 'no tab "x"'),
        ("/view?key=a.t", 404, "View does not exist: a.t"),
        ("/?jump=abc", 400, "not a valid commit hash"),
        ("/?jump=0123456789", 404, "no commit 0123456789 in this history"),
        ("/?since=2026-13-01", 400, "is not a date"),
        ("/?until=二〇二六年-", 400, "is not a date"),
        ("/branches?show=x", 400, 'no tab "x"'),
        ("/commit", 404, "no commit at main yet"),
        ("/nowhere/%FF", 404, "no page at this address"),
    ]:
        response = admin.page.goto(url)
        admin.wait_until_hydrated()
        assert response.status == status, url
        assert "default-src 'self'" in response.headers["content-security-policy"]
        expect(admin.page.get_by_role("main")).to_contain_text(text)


def test_the_picker_and_the_palette_find_one_of_ten_thousand_refs(server, admin):
    history = History(server)
    history.commit("main")
    history.publish({f"etl/job-{number}": "main" for number in range(10_000)} | {"job": "main"})
    tables.create(server.iceberg(), "sales.orders", 1)
    page = admin.open("/catalog")

    picker(page, "At").click()
    expect(page.get_by_role("option")).to_have_count(50)
    expect(page.get_by_role("option").first).to_contain_text("main")
    type_and_choose(page, "job")
    expect(picker(page, "At")).to_have_text("job")
    pick(page, "At", "JOB-9876")
    expect(picker(page, "At")).to_have_text("etl/job-9876")

    for keys, text, address in [
        ("Control+k", "job-777", "/?ref=etl/job-777"),
        ("/", "audit", "/audit"),
        ("/", "sal ord", "/table?ref=main&key=sales.orders"),
        ("/", server.head("main")[:8], f"/commit?ref={server.head('main')[:8]}"),
    ]:
        page.keyboard.press(keys)
        type_and_choose(page, text)
        expect(page).to_have_url(server.url + address)
    expect(admin.open("/").get_by_title("and 9,998 more refs")).to_be_visible()


def test_the_keyboard_reaches_the_content_and_moves_among_suggestions(admin):
    page = admin.open("/sql")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("main")).to_be_focused()
    page.get_by_label("Statement").press_sequentially("1/2")
    expect(page.get_by_label("Statement")).to_have_value("1/2")

    page.keyboard.press("Control+k")
    expect(page.get_by_role("option").first).to_have_text("History")
    for key in ("ArrowDown", "ArrowDown", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("heading", level=1)).to_have_text("Catalog")


def test_an_address_is_decoded_once_and_follows_the_page(server, admin):
    query = "SELECT '%2026%25+' AS a"
    page = admin.open("/sql")
    page.get_by_label("Statement").fill(query)
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("cell")).to_have_text("%2026%25+")
    expect(admin.open(page.url).get_by_label("Statement")).to_have_value(query)

    tabs = page.get_by_role("navigation", name="Main")
    for name in ("Tokens", "Compare"):
        tabs.get_by_role("link", name=name).click()
    page.go_back()
    page.go_forward()
    tabs.get_by_role("link", name="Tokens").click()
    expect(page).to_have_url(f"{server.url}/tokens")


def test_back_works_before_a_reloaded_page_is_hydrated(admin):
    page, held = admin.open("/sql"), []
    page.get_by_role("link", name="Tokens").click()
    page.route("**/*.wasm", lambda route: held.append(route))
    with page.expect_request("**/*.wasm"):
        page.reload(wait_until="commit")

    page.evaluate("history.back()")
    page.wait_for_function("location.pathname == '/sql'")
    held[0].continue_()

    expect(page.get_by_role("heading", level=1)).to_have_text("SQL")


def test_a_browser_with_a_wrong_clock_still_hydrates(server, admin):
    server.ask("branch", "create", "dev")
    admin.page.clock.set_fixed_time("2099-01-01")

    expect(admin.open("/branches").get_by_role("button", name="Delete branch dev")).to_be_enabled()


def test_the_theme_follows_the_system_until_one_is_chosen(server, new_tab):
    tab = new_tab(server, color_scheme="dark").sign_in(ADMIN_TOKEN)
    dark, light = "rgb(14, 20, 24)", "rgb(246, 248, 249)"
    body = tab.open("/").locator("body")
    expect(body).to_have_css("background-color", dark)

    tab.page.get_by_role("button", name="Switch theme").click()
    expect(body).to_have_css("background-color", light)
    expect(tab.open("/sql").locator("body")).to_have_css("background-color", light)


def test_assets_come_compressed_and_may_be_kept(server):
    (path,) = re.findall(r"/assets/\w+/morag\.js", requests.get(f"{server.url}/sign-in").text)
    plain = requests.get(server.url + path, headers={"accept-encoding": "br;q=0"})
    assert "content-encoding" not in plain.headers
    for accepted, encoding, codec in [("gzip, br", "br", "brotli"), ("gzip;q=0.5", "gzip", "gzip")]:
        answer = requests.get(server.url + path, headers={"accept-encoding": accepted}, stream=True)

        assert answer.headers["content-encoding"] == encoding
        assert "immutable" in answer.headers["cache-control"]
        assert answer.headers["vary"] == "accept-encoding"
        assert pa.decompress(answer.raw.read(), len(plain.content), codec) == plain.content
