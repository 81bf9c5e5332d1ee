"""Servers that run on the JVM that `scripts/with-engines` provides."""

import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import requests


def engines() -> Path:
    return Path(os.environ["MORAG_ENGINES"])


def java_home() -> Path:
    return engines() / "lib/jvm"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def java_server(
    home: Path, args: Sequence[str], folder: Path, is_ready: Callable[[], bool]
) -> Iterator[None]:
    log = folder / "java.log"
    # A short-lived process gains nothing from the optimising compiler.
    command = [str(home / "bin/java"), "-Xmx2G", "-XX:TieredStopAtLevel=1", *args]
    with log.open("wb") as output:
        process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 300
        while not _answers(is_ready):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the server did not start:\n{log.read_text()[-4000:]}")
            time.sleep(0.5)
        yield
    finally:
        process.kill()
        process.wait()


def _answers(is_ready: Callable[[], bool]) -> bool:
    try:
        return is_ready()
    except requests.RequestException:
        return False
