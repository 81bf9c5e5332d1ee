"""Engines that take SQL. Each is a function from a statement to its rows."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import requests

from harness.jvm import JAVA_OPTIONS, engines, java_home, java_server
from harness.process import free_port
from harness.server import CHECKOUT, environment

Rows = list[tuple[Any, ...]]
Sql = Callable[[str], Rows]


class SqlError(Exception):
    pass


def duck(setup: str) -> Sql:
    offline = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    connection = duckdb.connect(config=dict(offline))
    for name in ("avro", "httpfs", "iceberg"):
        package = Path(str(files(f"duckdb_extension_{name}")))
        connection.load_extension(str(next(package.rglob(f"{name}.duckdb_extension"))))
    connection.execute(setup)
    return lambda statement: connection.execute(statement).fetchall()


@contextmanager
def trino(catalogs: Mapping[str, Mapping[str, str]], folder: Path, port: int = 0) -> Iterator[Sql]:
    home, port = engines() / "opt/trino-server", port or free_port()
    url = f"http://127.0.0.1:{port}"
    node = {
        "node.environment": "test",
        "node.bind-ip": "127.0.0.1",
        "node.internal-address": "127.0.0.1",
        "http-server.http.port": str(port),
        "discovery.uri": url,
        "plugin.dir": str(folder / "plugin"),
    }
    (folder / "etc/catalog").mkdir(parents=True)
    for name, settings in [("config", node), *((f"catalog/{n}", s) for n, s in catalogs.items())]:
        lines = "".join(f"{key}={value}\n" for key, value in settings.items())
        (folder / f"etc/{name}.properties").write_text(lines)
    (folder / "plugin").mkdir()
    (folder / "plugin/iceberg").symlink_to(home / "plugin/iceberg")

    def sql(statement: str, retries: int = 30) -> Rows:
        headers = {"X-Trino-User": "test", "X-Trino-Catalog": "lake"}
        body = statement.encode()
        page = requests.post(f"{url}/v1/statement", body, headers=headers, timeout=60).json()
        rows: Rows = []
        while "nextUri" in page:
            page = requests.get(page["nextUri"], headers=headers, timeout=60).json()
            rows += map(tuple, page.get("data", []))
        # Trino says that it has started some seconds before its scheduler knows of its own node.
        if retries and page.get("error", {}).get("errorName") == "NO_NODES_AVAILABLE":
            time.sleep(1)
            return sql(statement, retries - 1)
        if "error" in page:
            raise SqlError(json.dumps(page["error"]["failureInfo"], default=str)[:20_000])
        return rows

    def is_ready() -> bool:
        return requests.get(f"{url}/v1/info", timeout=5).json().get("starting") is False

    options = ["-Dconfig=etc/config.properties", "-Djdk.attach.allowAttachSelf=true"]
    main = ["-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"]
    with java_server(java_home(), [*options, *main], folder, is_ready):
        yield sql


@contextmanager
def spark(settings: Mapping[str, str], jars: str, folder: Path) -> Iterator[Sql]:
    """In a process of its own, because one JVM cannot hold two versions of Iceberg."""
    local = {
        "spark.driver.extraClassPath": ":".join(map(str, engines().glob(jars))),
        "spark.driver.extraJavaOptions": JAVA_OPTIONS[1],
        "spark.driver.host": "127.0.0.1",
        "spark.sql.defaultCatalog": "lake",
        "spark.sql.shuffle.partitions": "1",
        "spark.ui.enabled": "false",
    }
    env = {
        "JAVA_HOME": str(java_home()),
        "SPARK_HOME": str(engines() / "python/pyspark"),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    shell = str(CHECKOUT / "e2e/harness/spark_shell.py")
    command = [sys.executable, "-P", shell, json.dumps({**local, **settings})]
    with _shell(command, folder, env) as sql:
        yield sql


@contextmanager
def flink(setup: str, folder: Path) -> Iterator[Sql]:
    tools, classes = java_home() / "bin", f"{engines()}/flink/*:{folder}"
    source = CHECKOUT / "e2e/engines/flink/FlinkShell.java"
    strictly = ["-Xlint:all,-path,-classfile", "-Werror", "-proc:none"]
    subprocess.run([tools / "javac", *strictly, "-cp", classes, "-d", folder, source], check=True)
    opens = [f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in ("lang", "nio", "util")]
    command = [str(tools / "java"), *JAVA_OPTIONS, *opens, "-cp", classes, "FlinkShell"]
    with _shell(command, folder, {}) as sql:
        sql(setup)
        sql("USE CATALOG lake")
        yield sql


@contextmanager
def _shell(command: Sequence[str], folder: Path, env: Mapping[str, str]) -> Iterator[Sql]:
    """A program that answers each line with `rows ` and JSON, or with `error ` and the cause."""
    log, pipe = folder / "output.log", subprocess.PIPE
    with log.open("wb") as stderr:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment(env),
            stdin=pipe,
            stdout=pipe,
            stderr=stderr,
            encoding="utf-8",
        )

    def sql(statement: str) -> Rows:
        assert process.stdin and process.stdout
        print(statement.replace("\n", " "), file=process.stdin, flush=True)
        for line in process.stdout:
            if line.startswith("rows "):
                return list(map(tuple, json.loads(line.removeprefix("rows "))))
            if line.startswith("error "):
                raise SqlError(line)
        raise RuntimeError(f"the engine has stopped:\n{log.read_text()[-4000:]}")

    try:
        yield sql
    finally:
        try:
            process.communicate(timeout=30)
        finally:
            process.kill()
