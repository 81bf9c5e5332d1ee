"""Takes the manual's pictures, and with a folder, one of every page in two themes and widths."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from harness import showcase
from harness.browser import Tab, launch
from harness.server import ADMIN_TOKEN, CHECKOUT, Server

IN_THE_MANUAL = {"history": "light", "compare": "light", "table-snapshots": "dark"}


def signed_in(browser: Browser, server: Server, width: int, theme: str) -> Tab:
    size = {"width": width, "height": 760}
    return Tab(browser, server.url, viewport=size, color_scheme=theme).sign_in(ADMIN_TOKEN)


@contextmanager
def serving(*args: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as data:
        server = Server(Path(data), *args).start()
        try:
            yield server
        finally:
            server.stop()


def take(browser: Browser, server: Server, pages: dict[str, str], prefix: Path) -> None:
    for width, theme in [(1280, "light"), (1280, "dark"), (390, "light")]:
        tab = signed_in(browser, server, width, theme)
        for name, url in pages.items():
            page = showcase.show(tab, name, url)
            page.screenshot(path=f"{prefix}-{name}-{width}-{theme}.png", full_page=True)
        print(*tab.faults, sep="\n", end="")
        tab.context.close()


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else None
    with sync_playwright() as playwright:
        browser = launch(playwright)
        with serving("--demo") as server:
            for name, theme in IN_THE_MANUAL.items():
                page = showcase.show(
                    signed_in(browser, server, 1280, theme), name, showcase.DEMO_PAGES[name]
                )
                if name == "compare":
                    page.set_viewport_size({"width": 1280, "height": 940})
                page.screenshot(path=CHECKOUT / f"docs/images/{name}.png")
                page.close()
            if folder is None:
                return
            showcase.add_to_demo(server)
            take(browser, server, showcase.DEMO_PAGES, folder / "demo")
        with serving() as server:
            showcase.fill_awkwardly(server)
            take(browser, server, showcase.AWKWARD_PAGES, folder / "awkward")


if __name__ == "__main__":
    main()
