"""The size of the browser's bundle, how pages open on a large catalog, and the size of the DOM."""

import re
import statistics
import sys
import tempfile
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import requests
from playwright.sync_api import Browser, sync_playwright

from harness import imported
from harness.browser import Tab, launch
from harness.imported import History
from harness.server import ADMIN_TOKEN, Server

# Commits and tables.
SIZES = [(1000, 1000), (1_000_000, 100_000)]
# Each page, and what it has once it is complete.
PAGES = {
    "History": ("/", "body[data-hydrated] .graph li"),
    "Tree": ("/catalog", ".tree li:nth-child(100) a"),
    "Compare": ("/compare?source=dev", "body[data-hydrated] .changes li"),
}
# Runs before the page's own scripts, and notes when the page first has what is wanted.
WATCH = """window.readyAt = new Promise(done => new MutationObserver(() => {
    const wanted = new URLSearchParams(location.search).get("ready");
    if (wanted && document.querySelector(wanted)) done(performance.now());
}).observe(document, { subtree: true, childList: true, attributes: true }))"""


def fill(server: Server, commits: int, tables: int) -> None:
    """Every tenth commit is a merge. The last ones add the tables; `dev` forks halfway through."""
    history, spaces = History(server, timedelta(seconds=30)), max(100, tables // 100)
    history.commit("main")
    added = 0
    while history.count < commits - 3:
        writes = []
        if history.count >= commits - tables:
            due = tables if history.count >= commits - 5 else added + 1 + added % 9 // 8
            for number in range(added, min(due, tables)):
                space = f"s{number % spaces}"
                writes += [imported.namespace(space), imported.table(f"{space}.t{number}")]
                added += 1
        if history.count % 10 == 0 and history.count < commits - 10:
            history.fork("side")
            history.commit("side", writes)
            history.commit(
                "main",
                writes or [imported.namespace("n", version=str(history.count))],
                merged="side",
            )
        else:
            history.commit("main", writes)
        if "dev" not in history.heads and added >= tables // 2:
            history.fork("dev")
    for number in range(3):
        history.commit("dev", [imported.namespace(f"new{number}")])
    assert (history.count, added) == (commits, tables)
    history.publish({"dev": "dev"})


def bundle(server: Server) -> None:
    paths = re.findall(
        r"/assets/\w+/morag(?:\.js|_bg\.wasm)", requests.get(f"{server.url}/sign-in").text
    )
    for encoding in ("br", "gzip", "identity"):
        answers = [
            requests.get(server.url + path, headers={"accept-encoding": encoding}, stream=True)
            for path in paths
        ]
        assert [answer.headers.get("content-encoding", "identity") for answer in answers] == [
            encoding
        ] * 2
        print(
            f"wasm and JS, {encoding}: {sum(len(answer.raw.read()) for answer in answers):,} bytes"
        )


def open_page(tab: Tab, name: str) -> tuple[float, float]:
    """Milliseconds until the server has sent the document, and until the page is complete."""
    path, ready = PAGES[name]
    tab.page.goto(f"{path}{'&' if '?' in path else '?'}ready={ready}")
    complete = tab.page.evaluate("window.readyAt")
    return tab.page.evaluate("performance.getEntriesByType('navigation')[0].responseEnd"), complete


def timings(browser: Browser, servers: list[Server], rounds: int) -> None:
    tabs = [Tab(browser, server.url).sign_in(ADMIN_TOKEN) for server in servers]
    for tab in tabs:
        tab.page.add_init_script(WATCH)
    print("| Page | Caches | Small | Large | Ratio | Document alone |\n" + "|---" * 6 + "|")
    for name in PAGES:
        for caches in ("warm", "after a restart"):
            runs = []
            for _ in range(rounds):
                # The two take turns, so that noise hits both.
                for server, tab in zip(servers, tabs, strict=True):
                    if caches != "warm":
                        server.stop()
                        server.start()
                    runs.append(open_page(tab, name))
                    tab.page.goto("about:blank")
            (sent, small), (sent_large, large) = (
                [statistics.median(run[part] for run in runs[size::2]) for part in (0, 1)]
                for size in (0, 1)
            )
            figures = f"{small:.0f} ms | {large:.0f} ms | {large / small:.2f}"
            print(f"| {name} | {caches} | {figures} | {sent:.0f} and {sent_large:.0f} ms |")


def scroll(browser: Browser, server: Server) -> None:
    page, counts = Tab(browser, server.url).sign_in(ADMIN_TOKEN).open("/"), []
    for row in range(100, 10_101, 100):
        page.wait_for_function(
            """row => {
                scrollTo(0, row * 40 + 400);
                const above = parseInt(document.querySelector(".graph").style.paddingTop);
                return above >= (row - 20) * 40;
            }""",
            arg=row,
        )
        counts.append(page.evaluate("document.querySelectorAll('*').length"))
    print(f"Elements while scrolling 10,000 commits: from {min(counts)} to {max(counts)}")


def main() -> None:
    with ExitStack() as stack:
        servers = []
        for commits, tables in SIZES:
            server = Server(Path(stack.enter_context(tempfile.TemporaryDirectory()))).start()
            stack.callback(server.stop)
            fill(server, commits, tables)
            servers.append(server)
        bundle(servers[0])
        browser = launch(stack.enter_context(sync_playwright()))
        timings(browser, servers, int(sys.argv[1]) if sys.argv[1:] else 15)
        scroll(browser, servers[1])


if __name__ == "__main__":
    main()
