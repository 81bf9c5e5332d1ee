"""Real Nessie: as a source to import from, and as the judge of what Morag answers."""

import re
from datetime import datetime

import pytest
import requests

from harness.jvm import engines, java_server
from harness.nessie import Nessie, delete, namespace, put, table
from harness.process import free_port
from harness.server import ADMIN_TOKEN


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    port = free_port()
    settings = {
        "quarkus.http.host": "127.0.0.1",
        "quarkus.http.port": port,
        "quarkus.management.host": "127.0.0.1",
        "quarkus.management.port": free_port(),
        "quarkus.otel.sdk.disabled": "true",
        "nessie.version.store.type": "IN_MEMORY",
        "aws.disableEc2Metadata": "true",
    }
    options = [f"-D{name}={value}" for name, value in settings.items()]
    nessie = Nessie(f"http://127.0.0.1:{port}")
    with java_server(
        engines() / "java21/lib/jvm",
        [*options, "-jar", str(engines() / "jars/nessie-quarkus-runner.jar")],
        tmp_path_factory.mktemp("nessie"),
        lambda: requests.get(f"{nessie.url}/config", timeout=5).ok,
    ):
        tell_story(nessie)
        yield nessie


def tell_story(nessie):
    view = {"type": "ICEBERG_VIEW", "metadataLocation": "v", "versionId": 1, "schemaId": 2}
    start = [namespace("n", owner="ann"), put("n.a", table("a1")), put("n.v", view)]
    nessie.commit("main", *start, authors=["ann"], message="start", properties={"job": "1"})
    nessie.fork("v1", kind="TAG")
    nessie.fork("gone")
    nessie.set("gone", "n.b", "b1", authors=["bob"], allSignedOffBy=["cy"])
    nessie.rename("main", "n.a", "n.renamed")
    assert nessie.merge("gone", message="merge").ok
    nessie.ask("DELETE", nessie.at_head("gone"))
    nessie.fork("etl/x")
    nessie.commit("etl/x", delete("n.b"), put("n.b", table("again")), message="create again")
    for version in range(260):
        nessie.set("etl/x", "n.busy", f"v{version}")


def whole_log(nessie, ref):
    page = nessie.read(ref, "history", fetch="ALL")
    entries = page["logEntries"]
    while page["hasMore"]:
        page = nessie.read(ref, "history", fetch="ALL", page_token=page["token"])
        entries += page["logEntries"]
    return entries


def test_a_running_nessie_is_imported_whole(real, server):
    morag = Nessie(server.url, ADMIN_TOKEN)

    assert server.ask("import", "nessie", real.url) == {"commits": 265, "refs": 3, "dry_run": False}

    def facts(entry):
        meta = entry["commitMeta"]
        times = [datetime.fromisoformat(meta[name]) for name in ("commitTime", "authorTime")]
        people = (meta["authors"], meta["allSignedOffBy"], meta["committer"] or "")
        rest = (meta["message"], meta.get("allProperties", {}), len(meta["parentCommitHashes"]))
        # Nessie also sends fields that are always null.
        operations = [{k: v for k, v in op.items() if v is not None} for op in entry["operations"]]
        return times, people, rest, operations

    for ref in ("main", "v1", "etl/x", "main^2"):
        theirs, ours = whole_log(real, ref), whole_log(morag, ref)
        assert list(map(facts, ours)) == list(map(facts, theirs)), ref
        for entry in theirs[::50] + theirs[-5:]:
            old_hash = f"@{entry['commitMeta']['hash']}"
            entries = (one.read(old_hash, "entries", content="true") for one in (morag, real))
            assert next(entries)["entries"] == next(entries)["entries"]

    # A second run, just before the cut-over, brings only what is new.
    real.set("main", "n.late", "l1")
    server.ask("import", "nessie", real.url)
    assert morag.locations("main") == real.locations("main")


def test_the_same_story_gets_the_same_answers(real, server):
    morag = Nessie(server.url, ADMIN_TOKEN)
    tell_story(morag)

    def outline(value):
        """Without what each server makes up for itself."""
        if isinstance(value, list):
            return [outline(item) for item in value]
        if not isinstance(value, dict):
            return value
        made_up = re.compile("(?i)hash|time|token|^id$|contentId|^message")
        return {
            name: True if made_up.search(name) else outline(item)
            for name, item in value.items()
            # This Nessie has no authentication, so it knows no committer.
            if item not in (None, {}, []) and name not in ("committer", "authors")
        }

    for path in [
        "trees/v1?fetch=ALL",
        "trees/v1/history?fetch=ALL",
        "trees/etl%2Fx~260/history?fetch=ALL&max-records=3",
        "trees/etl%2Fx/entries?content=true&prefix-key=n",
        "trees/etl%2Fx/entries?min-key=n.b&max-key=n.r",
        "trees/etl%2Fx/entries?max-records=2&filter=entry.contentType=='ICEBERG_TABLE'",
        "trees/v1/diff/etl%2Fx",
        "trees/v1/contents?key=n&key=n.absent",
        "trees/v1/contents/n.absent",
        "trees/v1~5/entries",
        "trees/absent/entries",
    ]:
        ours, theirs = morag.call("GET", path), real.call("GET", path)
        assert (ours.status_code, outline(ours.json())) == (
            theirs.status_code,
            outline(theirs.json()),
        ), path
