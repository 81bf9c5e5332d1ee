"""Takes the README's picture of the demo, and with a folder, one of every page."""

import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from harness.browser import Tab, launch
from harness.server import ADMIN_TOKEN, CHECKOUT, Server

PAGES = {
    "history": "/",
    "catalog": "/catalog?namespace=shop",
    "table": "/table?ref=feature/loyalty&key=crm.customers",
    "branches": "/branches",
    "compare": f"/compare?source=daily/{datetime.now(UTC).date()}",
    "table-diff": "/table-diff?to=feature/loyalty&key=crm.customers",
    "sql": "/sql?query=SHOW TABLES",
    "commit": "/commit?ref=main",
    "tokens": "/tokens",
    "branch": "/branch?name=main",
    "rules": "/rules",
    "explain": "/explain?subject=ann&action=read&key=crm.customers",
    "audit": "/audit?scope=all",
    "people": "/people",
    "repositories": "/repositories",
    "account": "/account",
    "sign-in": "/sign-in?failed=spent",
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


def signed_in(browser: Browser, server: Server, width: int, height: int, theme: str) -> Tab:
    tab = Tab(browser, server.url, viewport={"width": width, "height": height}, color_scheme=theme)
    tab.context.request.post("/morag/v1/session", data={"secret": ADMIN_TOKEN})
    return tab


def take_all(browser: Browser, server: Server, folder: Path | None) -> None:
    history = signed_in(browser, server, 1200, 720, "light").open("/")
    history.screenshot(path=CHECKOUT / "docs/images/history.png")
    if folder is None:
        return
    for command in ACCESS:
        server.ask(*command.split())
    for width, theme in [(1200, "light"), (1200, "dark"), (390, "light")]:
        tab = signed_in(browser, server, width, 600, theme)
        for name, url in PAGES.items():
            tab.open(url).screenshot(path=folder / f"{name}-{width}-{theme}.png", full_page=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as data, sync_playwright() as playwright:
        server = Server(Path(data), "--demo").start()
        try:
            take_all(launch(playwright), server, Path(sys.argv[1]) if sys.argv[1:] else None)
        finally:
            server.stop()


if __name__ == "__main__":
    main()
