"""What Nessie's own suite, in engines/, does not cover."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.nessie import Nessie, delete, key, namespace, put, table
from harness.server import ADMIN_TOKEN


@pytest.fixture
def nessie(server):
    return Nessie(server.url, ADMIN_TOKEN)


def conflicts(response):
    assert response.status_code == 409, response.text
    found = response.json()["errorDetails"]["conflicts"]
    return {".".join(c["key"]["elements"]): c["conflictType"] for c in found}


def refusal(response, status=400):
    assert response.status_code == status, response.text
    return response.json()["message"]


def test_branches_of_an_empty_main_merge_again_and_again(nessie):
    nessie.fork("dev")
    nessie.set("main", "ours", "o1")
    for version in ("t1", "t2"):
        nessie.set("dev", "t", version)
        assert nessie.merge("dev").json()["wasApplied"]
        assert nessie.locations("main") == {"ours": "o1", "t": version}

    again = nessie.merge("dev").json()
    assert (again["wasSuccessful"], again["wasApplied"]) == (True, False)
    assert again["resultantTargetHash"] == nessie.head("main")


@pytest.mark.parametrize("in_one_commit", [True, False])
def test_a_table_dropped_and_created_again_can_be_written_after_the_merge(nessie, in_one_commit):
    nessie.set("main", "t", "old")
    old_id = nessie.content("main", "t")["id"]
    nessie.fork("dev")
    operations = [delete("t"), put("t", table("new"))]
    for batch in [operations] if in_one_commit else [[operation] for operation in operations]:
        nessie.commit("dev", *batch)

    assert nessie.merge("dev").status_code == 200
    nessie.set("main", "t", "newer")

    assert nessie.locations("main") == {"t": "newer"}
    assert nessie.content("main", "t")["id"] == nessie.content("dev", "t")["id"] != old_id


def test_a_table_is_swapped_in_by_two_renames_and_a_merge(nessie):
    nessie.commit("main", put("a", table("old")), put("tmp", table("new")))
    nessie.fork("dev")
    nessie.rename("dev", "a", "a_old")
    nessie.rename("dev", "tmp", "a")

    assert nessie.merge("dev").status_code == 200
    assert nessie.locations("main") == {"a": "new", "a_old": "old"}


def test_a_commit_is_checked_key_by_key_against_its_expected_hash(nessie):
    nessie.commit("main", *(put(name, table("v1")) for name in ("changed", "gone", "read", "fine")))
    stale = nessie.at_head("main")
    ids = {name: nessie.content("main", name)["id"] for name in ("changed", "fine")}
    nessie.commit("main", delete("gone"), put("new", table("v1")))
    for name in ("changed", "read"):
        nessie.set("main", name, "v2")

    def commit(*operations):
        body = {"commitMeta": {"message": ""}, "operations": operations}
        return nessie.call("POST", f"{stale}/history/commit", body)

    fine = put("fine", table("v3", ids["fine"]))
    stale_work = [
        delete("gone"),
        put("new", table("v3")),
        put("changed", table("v3", ids["changed"])),
    ]
    assert conflicts(commit(fine, *stale_work, {"type": "UNCHANGED", "key": key("read")})) == {
        "changed": "VALUE_DIFFERS",
        "gone": "KEY_DOES_NOT_EXIST",
        "new": "KEY_EXISTS",
        "read": "VALUE_DIFFERS",
    }
    assert conflicts(commit(delete("never"))) == {"never": "KEY_DOES_NOT_EXIST"}
    assert commit(fine).status_code == 200


def test_bad_commits_name_the_cause_and_write_nothing(nessie):
    head = nessie.set("main", "t", "v1")
    known = nessie.content("main", "t")["id"]
    for operations, cause in [
        ([], "1 to 100,000 operations"),
        ([put("t", table("v2"))], "needs its content ID"),
        ([put("t", table("v2", "other"))], "needs its content ID"),
        ([put("u", table("v2", known))], "only if the commit deletes that ID"),
        (
            [delete("t"), put("u", table("v", known)), put("w", table("v", known))],
            "deletes that ID",
        ),
        ([delete("t"), delete("t")], "appears twice"),
        ([put("u", table(""))], "must not be empty"),
        ([put("u", {"type": "ICEBERG_TABLE"})], "missing field"),
        ([put("u", {"type": "SPREADSHEET"})], "unknown content type"),
        ([put("a\nb", table("v"))], "control characters"),
    ]:
        assert cause in refusal(nessie.try_commit("main", *operations))
    assert "leave them out" in refusal(nessie.try_commit("main", delete("t"), committer="me"))
    assert nessie.head("main") == head


def test_every_content_type_round_trips(nessie):
    big = 2**63 - 1
    contents = {
        "delta": {
            "type": "DELTA_LAKE_TABLE",
            "metadataLocationHistory": ["b", "a"],
            "checkpointLocationHistory": [],
            "lastCheckpoint": "c",
        },
        "ns": {"type": "NAMESPACE", "elements": ["ns"], "properties": {"k": "v"}},
        "table": {**table("t"), "snapshotId": big},
        "udf": {"type": "UDF", "metadataLocation": "u", "versionId": "1", "signatureId": "2"},
        "view": {"type": "ICEBERG_VIEW", "metadataLocation": "v", "versionId": big, "schemaId": 1},
    }
    nessie.commit("main", *(put(name, content) for name, content in contents.items()))

    for name, content in contents.items():
        found = nessie.content("main", name)
        assert found == {**content, "id": found["id"]}


def test_keys_and_refs_are_read_in_every_encoding(nessie):
    elements = ["a.b", "c/d%*"]
    nessie.fork("feat/x")
    operations = [put("_", {"type": "NAMESPACE"}), put("_", table("v"))]
    for operation, depth in zip(operations, (1, 2), strict=True):
        operation["key"]["elements"] = elements[:depth]
    nessie.commit("feat/x", *operations)

    for ref in ("feat/x@", "feat%2Fx%40", "feat%2Fx"):
        for path in ("a%1Db.c%2Fd%25*", ".a*.b.c*{d*[**"):
            found = nessie.ask("GET", f"trees/{ref}/contents/{path}")
            assert found["content"]["metadataLocation"] == "v"
    assert nessie.ask("GET", "trees/feat/x@")["reference"]["name"] == "feat/x"


@pytest.fixture
def diverged(nessie):
    """Both sides have changed `a` and `b`, and `dev` has added `c`."""
    nessie.commit("main", put("a", table("base")), put("b", table("base")))
    nessie.fork("dev")
    for name in "ab":
        nessie.set("main", name, "ours")
    return [nessie.set("dev", name, "theirs") for name in "abc"]


def mode(name, behavior, **contents):
    return {"key": key(name), "mergeBehavior": behavior, **contents}


def test_a_conflict_is_an_error_or_a_result_and_a_dry_run_writes_nothing(nessie, diverged):
    head = nessie.head("main")
    for options in ({}, {"isDryRun": True}):
        assert conflicts(nessie.merge("dev", **options)) == dict.fromkeys("ab", "VALUE_DIFFERS")
    for flag in ("isReturnConflictAsResult", "returnConflictAsResult"):
        result = nessie.merge("dev", **{flag: True}).json()
        assert (result["wasSuccessful"], result["resultantTargetHash"]) == (False, None)
        assert ["conflict" in detail for detail in result["details"]] == [True, True, False]
    for flag in ("isDryRun", "dryRun"):
        result = nessie.merge("dev", defaultKeyMergeMode="FORCE", **{flag: True}).json()
        assert (result["wasSuccessful"], result["wasApplied"]) == (True, False)
    assert "has not changed" in refusal(nessie.merge("dev", keyMergeModes=[mode("x", "DROP")]))
    assert nessie.head("main") == head


def test_each_key_can_be_forced_dropped_or_resolved(nessie, diverged):
    ours = nessie.content("main", "b")
    resolved = {**ours, "metadataLocation": "both"}

    def merge(expected, content=resolved):
        by_hand = mode("b", "NORMAL", expectedTargetContent=expected, resolvedContent=content)
        return nessie.merge("dev", keyMergeModes=[mode("a", "FORCE"), by_hand, mode("c", "DROP")])

    assert conflicts(merge({**ours, "metadataLocation": "stale"})) == {"b": "VALUE_DIFFERS"}
    assert "the same ID" in refusal(merge(ours, {**resolved, "id": "another"}))
    assert "and type" in refusal(merge(ours, {"type": "NAMESPACE", "id": ours["id"]}))
    assert merge(ours).json()["wasApplied"]
    assert nessie.locations("main") == {"a": "theirs", "b": "both"}


def test_dropping_half_of_a_rename_does_not_lose_the_table(nessie):
    nessie.set("main", "a", "mine")
    nessie.fork("dev")
    renamed = nessie.rename("dev", "a", "b")
    nessie.set("main", "b", "other")

    for response in (
        nessie.transplant("dev", [renamed], defaultKeyMergeMode="DROP"),
        nessie.merge("dev", keyMergeModes=[mode("b", "DROP")]),
    ):
        assert conflicts(response) == {"a": "KEY_CONFLICT"}


def test_a_namespace_created_on_both_sides_takes_the_sources_properties(nessie):
    nessie.fork("dev")
    nessie.commit("main", namespace("n", owner="ann"), put("n.a", table("a")))
    nessie.commit("dev", namespace("n", owner="bob"), put("n.b", table("b")))

    assert nessie.merge("dev").status_code == 200
    assert nessie.content("main", "n")["properties"] == {"owner": "bob"}
    assert list(nessie.locations("main")) == ["n", "n.a", "n.b"]


def test_a_transplant_is_all_or_nothing_and_keeps_the_authors(server, nessie, diverged):
    later = [nessie.set("dev", "c", "second", authors=["ann"]), nessie.set("dev", "a", "again")]
    picks, head = [diverged[2], *later], nessie.head("main")

    assert conflicts(nessie.transplant("dev", picks)) == {"a": "VALUE_DIFFERS"}
    assert "not contiguous" in refusal(nessie.transplant("dev", picks[::-1]))
    assert nessie.transplant("dev", picks[:2], isDryRun=True).json()["wasSuccessful"]
    assert nessie.head("main") == head

    nessie.transplant("dev", picks, defaultKeyMergeMode="DROP", message="for one commit only")
    assert nessie.locations("main") == {"a": "ours", "b": "ours", "c": "second"}
    second, first = server.ask("log", "-n", "2")
    assert (first["parent"], second["merged"]) == (head, None)
    assert (second["meta"]["authors"], second["meta"]["message"]) == (["ann"], "test")
    assert second["origin"] == {"cherry_pick": later[0]}


def test_cherry_pick_on_the_command_line(server, nessie, diverged):
    assert (
        "a cannot be merged: it was changed on both sides"
        in server.cli("cherry-pick", diverged[0], "--on", "main").stderr
    )

    picked = server.ask("cherry-pick", "dev", "--on", "main")["commit"]

    assert picked["origin"] == {"cherry_pick": diverged[2]}
    assert nessie.locations("main") == {"a": "ours", "b": "ours", "c": "theirs"}


def test_filters_on_each_listing(nessie):
    nessie.commit("main", namespace("n"), put("n.a", table("a")), authors=["ann"], message="first")
    nessie.fork("v1", kind="TAG")
    nessie.commit("main", delete("n.a"), put("n.b", table("b")), properties={"job": "7"})
    nessie.fork("dev")
    nessie.set("dev", "top", "t", message="third")
    second = nessie.read("main", "history")["logEntries"][0]["commitMeta"]["commitTime"]

    for expression, expected in [
        ("commit.author == 'ann'", ["first"]),
        ("commit.properties['job'] == '7'", ["test"]),
        (f"timestamp(commit.commitTime) > timestamp('{second}')", ["third"]),
        ("operations.exists(op, op.type == 'DELETE' && op.key == 'n.a')", ["test"]),
        ("operations.exists(op, op.content.type == 'NAMESPACE')", ["first"]),
        ("size(operations) == 2 && commit.message.matches('^f')", ["first"]),
    ]:
        log = nessie.read("dev", "history", filter=expression, fetch="ALL")["logEntries"]
        assert [entry["commitMeta"]["message"] for entry in log] == expected, expression
    for expression, expected in [
        ("entry.contentType in ['ICEBERG_TABLE']", [["n", "b"], ["top"]]),
        ("entry.namespace == '' && entry.name.startsWith('t')", [["top"]]),
        ("size(entry.keyElements) == 2 && entry.encodedKey.startsWith('n.')", [["n", "b"]]),
    ]:
        entries = nessie.read("dev", "entries", filter=expression)["entries"]
        assert [entry["name"]["elements"] for entry in entries] == expected, expression
    for expression, expected in [
        ("refType == 'TAG'", ["v1"]),
        ("refMeta.numCommitsAhead > 0 || ref.name.endsWith('ain')", ["dev", "main"]),
        ("commit.message == 'first'", ["v1"]),
    ]:
        refs = nessie.ask("GET", "trees", filter=expression, fetch="ALL")["references"]
        assert [ref["name"] for ref in refs] == expected, expression


def test_filters_are_bounded(nessie):
    nessie.set("main", "t", "v")
    for expression, cause in [
        ("entry.name ==", "not valid"),
        ("entry.nmae == 't'", "entry has no field nmae"),
        ("commit.author == 'x'", "the filter failed"),
        ("entry.name", "true or false"),
        ("1 / 0 == 1", "the filter failed"),
        ("true || " * 1100 + "true", "longer than 8 KiB"),
        ("(" * 3000 + "true" + ")" * 3000, "not valid"),
        ("1" + "+1" * 4000 + ">0", "Recursion limit"),
        ("entry" + ".key" * 2000, "not valid"),
        ("[1].all(a, [1].all(b, [1].all(c, true)))", "at most 2 of them nested"),
        ("['a']" + ".map(x, x + x)" * 7 + " == []", "6 macros"),
    ]:
        response = nessie.call("GET", "trees/main/entries", filter=expression)
        assert cause in refusal(response), expression[:40]
    deepest = "1" + "+1" * 31 + ">0"
    assert len(nessie.read("main", "entries", filter=deepest)["entries"]) == 1


def test_listings_are_whole_unless_asked_and_the_log_pages_by_itself(server, nessie):
    names = [f"t{number:04}" for number in range(2500)]
    nessie.commit("main", *(put(name, table("v")) for name in names))
    assert list(nessie.locations("main")) == names

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: nessie.set("main", name, "w"), names[:260]))
    first = nessie.read("main", "history")
    rest = nessie.read("main", "history", page_token=first["token"])
    assert (len(first["logEntries"]), len(rest["logEntries"]), rest["hasMore"]) == (250, 11, False)
    assert len(server.ask("log")) == 261
    assert "page token" in refusal(nessie.call("GET", "trees/main/entries", page_token="zz"))


def test_gzip_bodies_and_commit_headers(server, nessie):
    def post(body, **headers):
        headers |= {"content-type": "application/json", "content-encoding": "gzip"}
        path = f"/api/v2/{nessie.at_head('main')}/history/commit"
        return server.http("POST", path, data=body, headers=headers)

    body = json.dumps({"commitMeta": {"message": "body"}, "operations": [put("t", table("v"))]})
    assert "not gzip" in refusal(post(body))
    assert "larger than 16 MiB" in refusal(post(gzip.compress(b" " * (17 << 20))))
    headers = {"Nessie-Commit-Message": "header", "Nessie-Commit-Authors": "ann, bob"}
    post(gzip.compress(body.encode()), **headers, **{"Nessie-Commit-Property-Job": "7"})

    meta = nessie.read("main", "history")["logEntries"][0]["commitMeta"]
    assert (meta["message"], meta["authors"]) == ("header", ["ann", "bob"])
    assert (meta["committer"], meta["allProperties"]) == ("admin", {"job": ["7"]})


def test_grants_hold_through_nessies_api(server, nessie):
    nessie.commit("main", namespace("hr"), put("hr.pay", table("p")), namespace("sales"))
    nessie.fork("private")
    hidden = nessie.set("private", "sales.plan", "s")
    etl = Nessie(server.url, server.token("etl", "writer:etl/*:sales.*", "reader:main:sales.*"))
    etl.fork("etl/x")
    etl.set("etl/x", "sales.orders", "o")
    detached = {"type": "DETACHED", "hash": hidden}

    assert Nessie(server.url).call("GET", "config").status_code == 401
    assert [ref["name"] for ref in etl.ask("GET", "trees")["references"]] == ["etl/x", "main"]
    assert list(etl.locations("etl/x")) == ["sales", "sales.orders"]
    for path in ("etl%2Fx/history?fetch=ALL", "main~1/diff/main", "main/entries?max-records=1"):
        assert "pay" not in etl.call("GET", f"trees/{path}").text
    for response in (
        etl.call("GET", "trees/main/contents/hr.pay"),
        etl.call("GET", "trees/private/entries"),
        etl.try_commit("main", put("sales.x", table("x"))),
        etl.try_commit("etl/x", delete("hr.pay")),
        etl.try_commit("etl/x", put("hr.new", table("x"))),
        etl.merge("etl/x"),
        etl.call("PUT", etl.at_head("etl/x"), etl.reference("main")),
        etl.call("POST", "trees", etl.reference("main"), name="etl/tag", type="TAG"),
        etl.call("POST", "config/repository", {"config": {"type": "GARBAGE_COLLECTOR"}}),
    ):
        assert "lacks the" in refusal(response, 403)
    for response in (
        etl.call("GET", f"trees/main@{hidden}/entries"),
        etl.call("GET", f"trees/@{hidden}/history"),
        etl.call("POST", "trees", detached, name="etl/y", type="BRANCH"),
        etl.merge("main", "etl/x", fromHash=hidden),
    ):
        assert "not found" in refusal(response, 404)
