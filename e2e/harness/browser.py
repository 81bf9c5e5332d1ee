"""Headless Chromium, watched for anything that a page should not do."""

import os
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Page, Playwright, Request


def launch(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(
        executable_path=os.environ.get("MORAG_CHROMIUM"),
        # Nothing but loopback resolves, so the browser cannot call home.
        args=["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    )


class Tab:
    """A page in a browser profile of its own."""

    def __init__(self, browser: Browser, origin: str, **options: Any) -> None:
        self.origin = origin
        self.other_origin = origin
        self.faults: list[str] = []
        self.context = browser.new_context(
            base_url=origin, permissions=["clipboard-read", "clipboard-write"], **options
        )
        self.page: Page = self.context.new_page()
        self.page.on("console", self._on_console)
        self.page.on("pageerror", lambda error: self.faults.append(f"uncaught: {error}"))
        self.page.on("request", self._on_request)

    def open(self, url: str) -> Page:
        self.page.goto(url)
        self.wait_until_hydrated()
        return self.page

    def wait_until_hydrated(self) -> None:
        self.page.wait_for_selector("body[data-hydrated]")

    def _on_console(self, message: ConsoleMessage) -> None:
        # Chromium logs every 4xx, and pages show those as messages of their own.
        is_refusal = "responded with a status of 4" in message.text
        is_asset = "/assets/" in message.location["url"]
        if message.type in ("error", "warning") and (is_asset or not is_refusal):
            self.faults.append(f"console {message.type}: {message.text}")

    def _on_request(self, request: Request) -> None:
        if not request.url.startswith((f"{self.origin}/", f"{self.other_origin}/")):
            self.faults.append(f"request to another host: {request.url}")
