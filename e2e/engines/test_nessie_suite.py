"""Nessie's own REST test suite, which drives Nessie's Java client over both API versions."""

import re
import shutil
import subprocess

from harness.jvm import engines
from harness.server import CHECKOUT, environment


def test_nessies_own_suite_passes_as_documented(server):
    shutil.rmtree(engines() / "nessie-suite", ignore_errors=True)
    settings = {"MORAG_URL": server.url, "MORAG_TOKEN": server.token("suite", "admin:*")}
    command = ["mvn", "--batch-mode", "--no-transfer-progress", "test"]

    done = subprocess.run(
        command,
        cwd=CHECKOUT / "e2e/engines/nessie-suite",
        env=environment({**settings, "MORAG_ENGINES": str(engines())}),
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout[-6000:]
    total, skipped = re.findall(r"Tests run: (\d+),.* Skipped: (\d+)", done.stdout)[-1]
    claim = f"**{int(total) - int(skipped)} pass**"
    assert claim in (CHECKOUT / "docs/compatibility.md").read_text()
