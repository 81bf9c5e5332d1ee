"""Every page in both themes: axe finds nothing serious, and nothing is wider than a phone."""

import os
from pathlib import Path

import pytest

from harness import showcase
from harness.server import ADMIN_TOKEN, Server

AXE = Path(os.environ["NODE_PATH"], "axe-core/axe.min.js").read_text()
VIOLATIONS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter(found => ["serious", "critical"].includes(found.impact))
    .map(found => `${found.id}: ${found.nodes[0].html} ${found.nodes[0].failureSummary}`)"""
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
PAGES = {"demo": showcase.DEMO_PAGES, "awkward": showcase.AWKWARD_PAGES}


@pytest.fixture(scope="module")
def lakes(tmp_path_factory):
    servers = {
        "demo": Server(tmp_path_factory.mktemp("morag"), "--demo").start(),
        "awkward": Server(tmp_path_factory.mktemp("morag")).start(),
    }
    try:
        showcase.add_to_demo(servers["demo"])
        showcase.fill_awkwardly(servers["awkward"])
        yield servers
    finally:
        for server in servers.values():
            server.stop()
    assert not any("panicked" in server.log for server in servers.values())


def assert_sound(page):
    page.evaluate(AXE)
    for theme, width in [("light", 1280), ("dark", 1280), ("dark", 390)]:
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size({"width": width, "height": 800})

        assert page.evaluate(VIOLATIONS) == [], (theme, width)
        assert page.evaluate(OVERFLOW) <= 0, width
    assert page.evaluate("document.querySelectorAll('*').length") < 5000


@pytest.mark.parametrize(("lake", "name"), [(lake, name) for lake in PAGES for name in PAGES[lake]])
def test_a_page_is_accessible_and_fits(lakes, new_tab, lake, name):
    page = showcase.show(new_tab(lakes[lake]).sign_in(ADMIN_TOKEN), name, PAGES[lake][name])

    is_a_failure = name in ("not-found", "sign-in", "compare-conflict")
    assert page.locator(".note.danger").count() == is_a_failure
    assert_sound(page)


def test_a_forbidden_page_is_accessible_too(lakes, new_tab):
    server = lakes["demo"]
    page = new_tab(server).sign_in(server.token("viewer", "reader:main")).open("/rules")

    assert "Not allowed" in page.get_by_role("main").inner_text()
    assert_sound(page)


def test_axe_notices_a_fault(lakes, new_tab):
    page = new_tab(lakes["demo"]).open("/sign-in")
    page.evaluate("document.querySelector('main').append(document.createElement('button'))")

    with pytest.raises(AssertionError, match="button-name"):
        assert_sound(page)
