"""Apache Iceberg's REST Compatibility Kit."""

import re
import shutil
import subprocess
import tempfile
from xml.etree import ElementTree

from harness.jvm import engines
from harness.server import CHECKOUT, environment


def test_only_the_documented_tests_of_the_kit_fail(new_server):
    # The kit chooses locations in these folders.
    server = new_server("--allow-location", f"/tmp,{tempfile.gettempdir()}").start()
    server.ask("branch", "create", "etl/kit")
    shutil.rmtree(engines() / "iceberg-kit", ignore_errors=True)
    settings = {
        "CATALOG_URI": f"{server.url}/iceberg",
        "CATALOG_WAREHOUSE": "default@etl/kit",
        "CATALOG_TOKEN": server.token("kit", "admin:*"),
        "MORAG_ENGINES": str(engines()),
    }

    done = subprocess.run(
        ["mvn", "--batch-mode", "--no-transfer-progress", "test"],
        cwd=CHECKOUT / "e2e/engines/iceberg-kit",
        env=environment(settings),
        capture_output=True,
        text=True,
    )

    reports = (engines() / "iceberg-kit/surefire-reports").glob("TEST-*.xml")
    cases = [case for report in reports for case in ElementTree.parse(report).iter("testcase")]
    assert cases, done.stdout[-6000:]

    def ended_in(*tags):
        return [case for case in cases if any(child.tag in tags for child in case)]

    failed, skipped = ended_in("failure", "error"), ended_in("skipped")
    page = (CHECKOUT / "docs/compatibility.md").read_text()
    section = page.split("## Iceberg's REST Compatibility Kit")[1].split("\n## ")[0]
    names = {re.findall(r"\w+", case.get("name"))[0] for case in failed + skipped}
    assert names == set(re.findall(r"`(\w+)`", "".join(re.findall(r"^\|[^|]*", section, re.M)))), (
        done.stdout[-2500:]
    )
    assert f"**{len(cases) - len(failed) - len(skipped)} pass**" in section
