import os

import pytest
from playwright.sync_api import expect, sync_playwright
from s3fs import S3FileSystem

from harness.browser import Tab, launch
from harness.minio import minio_server
from harness.server import Server, new_postgres_database

expect.set_options(timeout=15_000)

# Each of PyIceberg's threads takes the signer off a shared instance and puts it back, and another
# thread's request can go out unsigned in between.
S3FileSystem.cachable = False

# No client or server under test may find the developer's cloud account, or look for one.
for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GOOGLE_"))]:
    del os.environ[name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    DO_NOT_TRACK="1",
)


@pytest.fixture
def new_server(tmp_path_factory):
    """Makes servers, each in a folder of its own. No test may make one panic."""
    servers = []

    def make(*args, env=None):
        servers.append(Server(tmp_path_factory.mktemp("morag"), *args, env=env))
        return servers[-1]

    yield make
    started = [server for server in servers if server.process]
    for server in started:
        server.stop()
    for server in started:
        assert "panicked" not in server.log


@pytest.fixture
def server(new_server):
    return new_server().start()


@pytest.fixture(params=["sqlite", "postgres"])
def server_on_each_database(request, new_server):
    args = ["--database-url", new_postgres_database()] if request.param == "postgres" else []
    return new_server(*args).start()


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    with minio_server(tmp_path_factory.mktemp("minio")) as store:
        yield store


@pytest.fixture
def server_on_s3(new_server, minio):
    return new_server(env=minio.new_warehouse()).start()


@pytest.fixture(params=["files", "s3"])
def server_on_each_storage(request):
    return request.getfixturevalue("server_on_s3" if request.param == "s3" else "server")


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def new_tab(browser):
    tabs = []

    def make(server, **options):
        tabs.append(Tab(browser, server.url, **options))
        return tabs[-1]

    yield make
    for tab in tabs:
        tab.context.close()
    assert [fault for tab in tabs for fault in tab.faults] == []


@pytest.fixture
def admin(server, new_tab):
    """A tab in which the administrator has followed the sign-in link."""
    tab = new_tab(server)
    tab.open(server.sign_in_link)
    return tab
