"""A server on S3 whose store is set up wrongly, offers less, or goes away."""

import pytest

from harness import tables
from harness.minio import minio_server
from harness.process import free_port
from harness.server import run_morag

SIGNING = {"header.X-Iceberg-Access-Delegation": "remote-signing"}


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"MORAG_WAREHOUSE": "s3://no-such-bucket"}, "cannot write to the warehouse"),
        ({"AWS_SECRET_ACCESS_KEY": "hunter2"}, "SignatureDoesNotMatch"),
        ({"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}, "no keys for S3"),
        ({"MORAG_S3_ENDPOINT": "http://me:hunter2@127.0.0.1"}, "no path or user"),
        ({"MORAG_STS_ENDPOINT": "http://127.0.0.1:{closed}"}, "AssumeRole at"),
        ({"MORAG_CREDENTIAL_LIFETIME": "1m"}, "from 15m to 12h"),
    ],
)
def test_a_bad_setting_stops_the_start(minio, tmp_path, settings, cause):
    env = {"MORAG_LISTEN": "127.0.0.1:0", **minio.new_warehouse(), **settings}
    env = {name: value.format(closed=free_port()) for name, value in env.items() if value}

    done = run_morag("serve", cwd=tmp_path, env=env)

    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    assert cause in done.stderr and "hunter2" not in done.stderr
    assert list(tmp_path.iterdir()) == []


def test_a_store_that_vends_nothing_is_used_by_signing(new_server, minio):
    # MinIO does not let temporary keys assume a role.
    env = minio.new_warehouse()
    keys = minio.temporary_keys()
    server = new_server(env={**env, **keys}).start()

    tables.create(server.iceberg(**SIGNING), "a.t", 1)

    assert tables.read(server.iceberg(**SIGNING), "a.t") == [1]
    assert "s3.access-key-id" not in server.iceberg().load_table("a.t").config
    assert "hands out no temporary keys" in server.log


def test_a_store_that_lets_keys_escape_is_reported_and_can_be_used_by_signing(new_server, minio):
    # The MinIO that conda-forge has is such a store.
    warned = new_server(env=minio.new_warehouse()).start()
    assert "lets vended keys write anywhere" in warned.log
    assert minio.files(warned.warehouse) == {}

    server = new_server("--no-vending", env=minio.new_warehouse()).start()
    tables.create(server.iceberg(**SIGNING), "a.t", 1)
    assert "s3.access-key-id" not in server.iceberg().load_table("a.t").config
    assert server.log == ""


def test_nothing_is_committed_while_the_store_is_down(new_server, tmp_path):
    with minio_server(tmp_path) as minio:
        server = new_server(env=minio.new_warehouse()).start()
        tables.create(server.iceberg(), "a.t", 1)
    head = server.head("main")
    update = {"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "v"}}]}

    response = server.http("POST", "/iceberg/v1/main/namespaces/a/tables/t", json=update)

    assert (response.status_code, server.head("main")) == (503, head)
    assert "the storage failed" in response.text
