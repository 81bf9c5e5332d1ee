"""Headless Chromium, watched for anything that a page should not do."""

import os
from typing import Any

from playwright.sync_api import Browser, ConsoleMessage, Locator, Page, Playwright, Request, expect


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

    def sign_in(self, secret: str) -> "Tab":
        self.context.request.post("/morag/v1/session", data={"secret": secret})
        return self

    def _on_console(self, message: ConsoleMessage) -> None:
        # Chromium logs every 4xx, and pages show those as messages of their own.
        is_refusal = "responded with a status of 4" in message.text
        is_asset = "/assets/" in message.location["url"]
        # The history page asks for news even while a test restarts the server.
        is_outage = "net::ERR_CONNECTION" in message.text and "/graph?" in message.location["url"]
        if message.type in ("error", "warning") and (is_asset or not (is_refusal or is_outage)):
            self.faults.append(f"console {message.type}: {message.text}")

    def _on_request(self, request: Request) -> None:
        if not request.url.startswith((f"{self.origin}/", f"{self.other_origin}/")):
            self.faults.append(f"request to another host: {request.url}")


def picker(page: Page, label: str) -> Locator:
    return page.get_by_role("button", name=f"{label}: ")


def pick(page: Page, label: str, text: str) -> None:
    """Chooses the best match in a ref picker, by keyboard."""
    picker(page, label).click()
    type_and_choose(page, text)


def type_and_choose(page: Page, text: str) -> None:
    expect(page.get_by_role("dialog").get_by_role("combobox")).to_be_focused()
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def confirm(page: Page, button: str, action: str) -> None:
    page.get_by_role("button", name=button).click()
    page.get_by_role("dialog").get_by_role("button", name=action).click()


def submit(page: Page, action: str, **fields: str) -> None:
    form = page.get_by_role("form", name=action)
    for label, value in fields.items():
        field = form.get_by_label(label.replace("_", " "), exact=True)
        is_choice = field.evaluate("field => field.tagName") == "SELECT"
        field.select_option(value) if is_choice else field.fill(value)
    form.get_by_role("button", name=action).click()


def create_ref(page: Page, name: str, **fields: str) -> None:
    page.get_by_role("button", name="New branch or tag").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill(name)
    dialog.get_by_label("Kind").select_option(fields.get("kind", "branch"))
    dialog.get_by_role("button", name="Create").click()


def body_rows(page: Page, table: str) -> Locator:
    return page.get_by_role("table", name=table, exact=True).locator("tbody tr")


def commit_rows(page: Page) -> Locator:
    return page.get_by_role("list", name="Commits").get_by_role("listitem")


def settle(page: Page) -> None:
    """Waits for what a page fetches once it is shown."""
    expect(page.locator(".loading:visible").filter(has_not_text="older commits")).to_have_count(
        0, timeout=60_000
    )
    expect(page.locator(".tree ul:visible:not(:has(> li:visible))")).to_have_count(0)
