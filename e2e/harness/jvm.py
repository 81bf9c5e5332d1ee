"""Programs that run on the JVM that `scripts/with-engines` provides."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from harness.process import running

# A short-lived process gains nothing from the optimising compiler.
JAVA_OPTIONS = ["-Xmx2G", "-XX:TieredStopAtLevel=1"]


def engines() -> Path:
    return Path(os.environ["MORAG_ENGINES"])


def java_home() -> Path:
    return engines() / "lib/jvm"


def java_server(
    home: Path, args: Sequence[str], folder: Path, is_ready: Callable[[], bool]
) -> AbstractContextManager[None]:
    return running([str(home / "bin/java"), *JAVA_OPTIONS, *args], folder, is_ready)
