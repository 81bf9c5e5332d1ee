"""Starting the server: settings, and refusals that change nothing."""

import os
import socket
import sqlite3
import subprocess
from contextlib import closing

import pytest

from harness import tables
from harness.server import REPO, binary, environment, run_morag


def files(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def refusal(folder, *args):
    """Expects `morag serve` to fail with one line, and to leave the folder as it was."""
    before = files(folder)
    done = run_morag("serve", *args, cwd=folder, env={"MORAG_LISTEN": "127.0.0.1:0"})
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1), done.stderr
    assert files(folder) == before
    return done.stderr


def test_a_port_in_use(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert f"cannot listen on {address}: Address" in refusal(tmp_path, "--listen", address)


def test_a_data_directory_that_is_a_file(tmp_path):
    (tmp_path / "file").write_text("mine")
    assert "cannot write to the data directory" in refusal(tmp_path, "--data-dir", "file/data")


def test_a_read_only_data_directory(tmp_path):
    tmp_path.chmod(0o555)
    # Without this capability, permissions bind root too.
    as_anyone = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_anyone, binary(), "serve", "--listen", "127.0.0.1:0", "--data-dir", tmp_path]

    done = subprocess.run(command, env=environment({}), capture_output=True, text=True, timeout=30)

    assert done.returncode == 1
    assert f"cannot write to the data directory {tmp_path}: Permission denied" in done.stderr
    assert files(tmp_path) == {}


def test_a_database_from_a_newer_release(server):
    tables.create(server.iceberg(), "a.t", 1)
    server.stop()
    with closing(sqlite3.connect(server.folder / "morag-data/morag.db")) as database, database:
        database.execute(
            "INSERT INTO morag_migrations (version, description, success, checksum, execution_time)"
            " VALUES (999, 'future', 1, x'00', 0)"
        )
    assert "newer release of Morag (it has schema version 999" in refusal(server.folder)


def test_a_file_that_is_not_a_database(tmp_path):
    (tmp_path / "morag.db").write_text("a shopping list, and not a short one " * 50)
    assert "not a database" in refusal(tmp_path, "--data-dir", ".")


def test_a_postgres_that_is_not_running_keeps_its_password(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        message = refusal(tmp_path, "--database-url", f"postgres://me:hunter2@{address}/lake")
    assert f"cannot open PostgreSQL at {address}/lake" in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--listen", "19120"], "cannot listen on 19120"),
        (["--database-url", "mysql://127.0.0.1/lake"], "must start with postgres:// or sqlite://"),
        (["--warehouse", "hdfs://host/lake"], "give a local path, or a file:///, s3://"),
        (["--warehouse", "lake#1"], "engines misread"),
        (["--warehouse", "/dev/null/lake"], "cannot write to the warehouse"),
        (["--config", "absent.toml"], "cannot read the config file absent.toml"),
    ],
)
def test_a_bad_setting(tmp_path, args, cause):
    assert cause in refusal(tmp_path, *args)


def test_an_unknown_key_in_the_config_file(tmp_path):
    (tmp_path / "morag.toml").write_text('data-dir = "here"\nport = 80\n')
    assert "morag.toml, line 2: unknown field `port`" in refusal(tmp_path, "--config", "morag.toml")


def test_a_flag_beats_a_variable_which_beats_the_file(new_server):
    env = {"MORAG_WAREHOUSE": "from variable", "MORAG_DATABASE_URL": "sqlite://variable.db"}
    server = new_server("--config", "morag.toml", "--database-url", "sqlite://flag.db", env=env)
    # As Notepad saves it.
    settings = '\ufeffwarehouse = "from-file"\r\ndatabase-url = "sqlite://file.db"\r\n'
    (server.folder / "morag.toml").write_bytes(settings.encode())

    server.start()
    tables.create(server.iceberg(), "a.t", 1)

    assert tables.read(server.iceberg(), "a.t") == [1]
    assert server.stop() == 0
    made = {path.name for path in server.folder.iterdir() if path.suffix not in (".txt", ".toml")}
    assert made == {"flag.db", "from variable"}


def test_health_needs_no_token(server):
    for probe in ("live", "ready"):
        assert server.http("GET", f"/health/{probe}", token=None).text == f"{probe}\n"


def test_no_auth_lets_anyone_in_and_says_so(new_server):
    server = new_server("--no-auth").start()
    assert "Authentication is off" in server.banner

    server.iceberg(token="None").create_namespace("open")

    log = server.http("GET", f"{REPO}/log", token=None).json()
    assert log["commits"][0]["meta"]["committer"] == "anonymous"
