"""Every page, with the demo lakehouse and with data that strains a layout."""

from collections.abc import Callable
from datetime import UTC, datetime
from urllib.parse import quote

import pyarrow as pa
from playwright.sync_api import Page, expect

from harness import tables
from harness.browser import Tab, picker, settle
from harness.imported import History
from harness.server import Server
from harness.views import write_view

LONG_BRANCH = "feature/" + "a-branch-with-a-very-long-name-" * 7 + "end"
LONG_TABLE = "продажи_و_販売." + "заказы_الطلبات_注文_" * 12
ORDERS, WIDE = "/table?key=shop.orders", "/table?key=lab.wide"
TABS = ["rows", "evolution", "snapshots", "files", "commits", "branches", "properties", "metadata"]
SQL = "SELECT id\nFROM shop.orders\nWHERE status = 'paid'\nORDER BY id"

DEMO_PAGES = {
    "history": "/",
    "history-filtered": "/?key=shop.orders&since=2020-01-01",
    "catalog": "/catalog?namespace=shop",
    "search": "/catalog?search=er",
    "table": ORDERS,
    **{f"table-{tab}": f"{ORDERS}&tab={tab}" for tab in TABS},
    "table-schemas": "/table?ref=feature/loyalty&key=crm.customers&tab=evolution",
    "view": "/view?key=shop.paid",
    "view-versions": "/view?ref=feature/loyalty&key=shop.paid&tab=versions",
    "branches": "/branches",
    "deleted": "/branches?show=deleted",
    "stale": "/branches?show=stale",
    "branch": "/branch?name=main",
    "compare": f"/compare?source=daily/{datetime.now(UTC).date()}",
    "compare-conflict": "/compare?source=feature/loyalty",
    "compare-reverted": "/compare?source=pricing/reload",
    "compare-direct": "/compare?source=feature/loyalty&direct=true",
    "table-diff": "/table-diff?to=feature/loyalty&key=crm.customers",
    "commit": "/commit?ref=main~1",
    "revert": "/commit?ref=main~1&preview=revert",
    "palette": "/",
    "picker": "/catalog",
    "sql": "/sql?query=SELECT * FROM shop.products LIMIT 8",
    "connect": "/connect",
    "tokens": "/tokens",
    "rules": "/rules",
    "explain": "/explain?subject=ann&action=read&key=crm.customers",
    "audit": "/audit?scope=all&kind=admin",
    "people": "/people",
    "repositories": "/repositories",
    "account": "/account",
    "empty": "/?repo=finance",
    "not-found": "/table?key=no.such",
    "sign-in": "/sign-in?failed=spent",
}

AWKWARD_PAGES = {
    "history": "/",
    "branches": "/branches",
    "branch": f"/branch?name={LONG_BRANCH}",
    "catalog": f"/catalog?ref={LONG_BRANCH}&search=注文",
    "long-table": f"/table?ref={LONG_BRANCH}&key={quote(LONG_TABLE)}",
    "small-files": f"/table?ref={LONG_BRANCH}&key={quote(LONG_TABLE)}&tab=files",
    "compare": f"/compare?source={LONG_BRANCH}",
    "commit": f"/commit?ref={LONG_BRANCH}",
    "connect": f"/connect?ref={LONG_BRANCH}",
    "wide": WIDE,
    **{f"wide-{tab}": f"{WIDE}&tab={tab}" for tab in ("rows", "files")},
}

ACCESS = [
    "user create ann",
    "service create airflow",
    "group create analysts",
    "group add analysts ann",
    "rule allow group:analysts reader:* writer:feature/*",
    "rule deny group:analysts reader:main:crm.*",
    "rule allow airflow maintainer:main writer:daily/*",
    "token create nightly --grant writer:daily/* reader:main --owner airflow --expires 30d",
    "protect main",
    "repo create finance",
]


def _search(page: Page) -> None:
    page.keyboard.press("/")
    page.get_by_role("dialog").get_by_role("combobox").fill("pr")
    expect(page.get_by_role("option").last).to_contain_text("shop.products")


CLICKS: dict[str, Callable[[Page], None]] = {
    "palette": _search,
    "picker": lambda page: picker(page, "At").click(),
    "revert": lambda page: expect(page.get_by_role("dialog")).to_contain_text("adds a commit"),
    "sql": lambda page: page.get_by_role("button", name="Run").click(),
}


def show(tab: Tab, name: str, url: str) -> Page:
    page = tab.open(url)
    CLICKS.get(name, lambda _: None)(page)
    settle(page)
    return page


def add_to_demo(server: Server) -> None:
    write_view(server, "feature/loyalty", "shop.paid", SQL)
    write_view(server, "feature/loyalty", "shop.paid", SQL.replace("= 'paid'", "<> 'open'"))
    write_view(server, "main", "shop.paid", SQL)
    for command in ACCESS:
        server.ask(*command.split())


def fill_awkwardly(server: Server) -> None:
    history = History(server)
    history.commit("main")
    for number in range(40):
        history.fork(f"team/{number}")
        history.commit("main")
    for number in [*range(40), *range(0, 40, 3)]:
        history.commit(f"team/{number}", author="Üñí çødé 数据工程师 " * 3)
    history.commit("main", merged="team/20")
    history.publish()

    main = server.iceberg()
    main.create_namespace("lab")
    wide = pa.table({f"sensor_{number}": [number, None] for number in range(2000)})
    main.create_table("lab.wide", wide.schema).append(wide)
    server.ask("branch", "create", LONG_BRANCH)
    branch = server.iceberg(LONG_BRANCH)
    branch.load_table("lab.wide").append(wide.slice(0, 1))
    tables.create(branch, LONG_TABLE)
    with branch.load_table(LONG_TABLE).update_schema() as change:
        change.update_column("id", doc="説明" * 200)
    for number in range(6):
        tables.append(branch, LONG_TABLE, number)
