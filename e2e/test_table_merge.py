"""Merging, cherry-picking and reverting inside a table: the cases that docs/merging.md lists."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pyiceberg.exceptions import CommitFailedException
from pyiceberg.types import LongType

from harness import snapshots, tables
from harness.events import Events, rows
from harness.nessie import Nessie
from harness.server import ADMIN_TOKEN, new_postgres_database


@pytest.fixture
def main(server):
    events = Events(server).create()
    events.append(rows(1, 10, 11, 12) + rows(2, 20, 21, 22))
    return events


@pytest.fixture
def dev(main):
    return main.fork("dev")


def ids(side):
    return [row["id"] for row in side.read()]


def appended_since(side, snapshot):
    """As an incremental reader sees it: the files that each later append says that it has added."""
    lineage, table, found = side.lineage(), side.table, []
    start = [one.snapshot_id for one in lineage].index(snapshot.snapshot_id)
    for one in lineage[start + 1 :]:
        assert one.summary.operation.value == "append"
        own = [m for m in one.manifests(table.io) if m.added_snapshot_id == one.snapshot_id]
        entries = [entry for manifest in own for entry in manifest.fetch_manifest_entry(table.io)]
        found += [entry.data_file.file_path for entry in entries if entry.status == 1]
    return sorted(found)


@pytest.mark.parametrize("version", ["1", "2"])
def test_two_appends_merge_and_keep_their_summaries(server_on_each_storage, version):
    main = Events(server_on_each_storage).create(**{"format-version": version})
    main.append(rows(1, 1))
    dev = main.fork("dev")
    main.append(rows(1, 2))
    dev.table.append(dev.arrow(dev.table, rows(1, 3, 4)), {"job": "nightly"})
    dev.append(rows(2, 5))
    files = {file.file_path for side in (main, dev) for file in snapshots.live_files(side.table)}

    preview = main.merge(dev, "--dry-run")
    assert (preview["merged_tables"], ids(main)) == (["a.events"], [1, 2])
    assert preview["source"] == main.server.head("dev")
    main.merge(dev)

    assert ids(main) == [row["id"] for row in main.read_with_morag()] == [1, 2, 3, 4, 5]
    assert {file.file_path for file in snapshots.live_files(main.table)} == files
    summaries = [(one.summary["job"], one.summary["total-records"]) for one in main.lineage()]
    assert summaries == [(None, "1"), (None, "2"), ("nightly", "4"), (None, "5")]
    main.delete(3)
    assert ids(main) == [1, 2, 4, 5]


def test_twenty_branches_append_and_merge_at_once(new_server):
    database = new_postgres_database()
    one = new_server("--database-url", database).start()
    other = new_server("--database-url", database, "--warehouse", one.warehouse).start()
    main = Events(one).create()
    main.append(rows(1, 0))
    start, (first,) = main.lineage()[0], snapshots.live_files(main.table)

    def load(number):
        branch = main.fork(f"load/{number}")
        branch.append(rows(1, number))
        barrier.wait()
        (one, other)[number % 2].ask("merge", branch.branch, "--into", "main")

    barrier = threading.Barrier(20, timeout=120)
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(load, range(1, 21)))

    assert ids(main) == main.ids() == [*range(21)]
    live = {file.file_path for file in snapshots.live_files(main.table)}
    assert appended_since(main, start) == sorted(live - {first.file_path})
    # A merge that has lost a race leaves no file behind.
    folder = Path(main.table.properties["write.metadata.path"].removeprefix("file://"))
    assert len(list(folder.glob("snap-*"))) == 21 + 19


def test_a_long_merge_completes_while_the_table_takes_commits_all_the_time(main, dev):
    for number in range(100, 140):
        dev.append(rows(1, number))
    stop, commits = threading.Event(), []

    def write():
        path, server = "/iceberg/v1/main/namespaces/a/tables/events", main.server
        while not stop.is_set():
            update = {"action": "set-properties", "updates": {"tick": str(len(commits))}}
            answer = server.http("POST", path, json={"requirements": [], "updates": [update]})
            commits.append(answer.status_code)

    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(write) for _ in range(2)]
        while len(commits) < 5:
            time.sleep(0.01)
        try:
            main.merge(dev)
        finally:
            stop.set()
        [writer.result() for writer in writers]

    assert ids(main)[6:] == [*range(100, 140)]
    assert set(commits) <= {200, 409}


def test_a_reader_of_main_misses_nothing_when_a_branch_that_caught_up_merges(main, dev):
    main.append(rows(1, 1))
    dev.append(rows(1, 2))
    dev.merge(main)
    seen = main.lineage()[-1]

    main.merge(dev)

    assert len(appended_since(main, seen)) == 1
    assert ids(main) == ids(dev)


@pytest.mark.parametrize("appender", ["source", "target"])
@pytest.mark.parametrize(
    ("change", "left"),
    [
        (lambda side: side.delete(10), [11, 12]),
        (lambda side: side.delete_by_position(1, [10]), [11, 12]),
        (lambda side: side.upsert_kind(1, 0, rows(1, 14)), [11, 14]),
        (lambda side: side.compact(1), [10, 11, 12]),
    ],
    ids=["copy-on-write", "positions", "equality", "compaction"],
)
def test_an_append_comes_after_whatever_the_other_side_did(main, dev, appender, change, left):
    one, other = (dev, main) if appender == "source" else (main, dev)
    one.append(rows(1, 30))
    change(other)

    main.merge(dev)

    assert main.ids() == [row["id"] for row in main.read_with_morag()] == [*left, 20, 21, 22, 30]


def test_deletes_merge_only_in_other_partitions(main, dev):
    late = main.fork("late")
    for side, id in [(main, 10), (dev, 20), (late, 11)]:
        side.delete(id)

    main.merge(dev)

    assert ids(main) == [11, 12, 21, 22]
    assert "a.events cannot be merged: both sides rewrote partition day=1" in main.conflict(late)


def test_an_overwrite_conflicts_with_an_append_to_its_partition_only(main, dev):
    late = main.fork("late")
    main.overwrite(1, rows(1, 13))
    dev.append(rows(2, 23))
    late.append(rows(1, 14))

    main.merge(dev)

    assert ids(main) == [13, 20, 21, 22, 23]
    assert "the target overwrote partition day=1, and the source added" in main.conflict(late)


def test_two_overwrites_of_one_new_day_conflict(main, dev):
    for side, new in [(main, rows(3, 30)), (dev, rows(3, 31, 32))]:
        table = side.table
        snapshots.commit(table, "overwrite", snapshots.data_files(table, side.arrow(table, new)))

    assert "overwrote partition day=3" in main.conflict(dev)


@pytest.mark.parametrize("compacted", [False, True])
def test_one_load_run_on_both_sides_conflicts(main, dev, compacted):
    for side in (main, dev):
        side.append(rows(1, 30, 31))
    if compacted:
        main.compact(1)

    assert "looks like one load run twice" in main.conflict(dev)


@pytest.mark.parametrize("expired", [False, True])
def test_picked_rows_do_not_come_again_after_a_compaction(main, dev, expired):
    main.append(rows(2, 23))
    dev.append(rows(1, 30))
    main.server.ask("cherry-pick", "dev", "--on", "main")
    main.compact(1)
    dev.append(rows(1, 31))
    if expired:
        old = [one.snapshot_id for one in main.lineage()[:-1]]
        main.table.maintenance.expire_snapshots().by_ids(old).commit()

    main.merge(dev)

    assert ids(main) == [10, 11, 12, 20, 21, 22, 23, 30, 31]


def test_reverting_old_appends_removes_just_their_rows(main):
    commits = []
    for number in (1, 2, 3):
        main.append(rows(1, number))
        commits.append(main.server.head("main"))

    for commit in commits[:2]:
        main.server.ask("revert", commit, "--on", "main")

    assert ids(main)[:2] == [3, 10]
    main.compact(1)
    assert "is without an append" in main.refusal("revert", commits[2], "--on", "main")


def test_reverting_a_merge_keeps_what_the_target_had_and_has_got_since(main, dev):
    main.append(rows(1, 1))
    dev.append(rows(1, 2))
    dev.delete(20)
    merge = main.merge(dev)["commit"]["id"]
    main.append(rows(1, 3))

    main.server.ask("revert", merge, "--on", "main")

    assert ids(main) == [1, 3, 10, 11, 12, 20, 21, 22]


def add_column(side, name):
    side.table.update_schema().add_column(name, LongType()).commit()


def test_a_reverted_columns_values_do_not_come_back_under_another(main):
    add_column(main, "old")
    added = main.server.head("main")
    main.append(rows(1, 1, old=7))
    main.server.ask("revert", added, "--on", "main")

    add_column(main, "new")

    assert main.read()[0] == main.read_with_duckdb()[0] == rows(1, 1)[0] | {"new": None}


def test_one_field_id_for_two_columns_merges_until_the_source_writes_under_it(main, dev):
    late = main.fork("late")
    for side, name in [(main, "ours"), (dev, "theirs"), (late, "other")]:
        add_column(side, name)
    main.append(rows(1, 1, ours=7))
    late.append(rows(1, 2, other=8))

    main.merge(dev)

    assert main.read()[0] == rows(1, 1, ours=7)[0] | {"theirs": None}
    assert "field ID 4 for different columns, ours and other" in main.conflict(late)
    dev.table.transaction().set_properties(a="1").commit_transaction()
    main.merge(dev)
    dev.append(rows(1, 3, theirs=9))
    assert "field ID 4 for different columns" in main.conflict(dev)


def test_a_branch_that_caught_up_does_not_swap_mains_field_ids_unasked(main, dev):
    add_column(main, "ours")
    add_column(dev, "theirs")
    dev.merge(main)

    assert "ours and theirs; stop the target's writers" in main.conflict(dev)
    main.merge(dev, "--take-source", "a.events")
    assert main.table.schema().column_names[3:] == ["theirs", "ours"]


def test_a_picked_file_without_statistics_keeps_its_field_id_taken(main, dev):
    other = main.fork("other")
    add_column(dev, "x")
    table = dev.table
    (file,) = snapshots.data_files(table, dev.arrow(table, rows(1, 1, x=7)))
    for name in (
        "column_sizes",
        "value_counts",
        "null_value_counts",
        "lower_bounds",
        "upper_bounds",
    ):
        getattr(file, name).clear()
    snapshots.commit(table, "append", [file])
    main.server.ask("cherry-pick", "dev", "--on", "other")
    add_column(main, "y")

    assert "the source has written files under it" in main.conflict(other)


def test_rows_that_were_rewritten_without_a_column_do_not_lose_it_silently(main, dev):
    dev.table.update_schema().delete_column("kind").commit()
    drop = main.server.head("dev")
    dev.delete(10)

    assert "lacked the column kind" in main.refusal("cherry-pick", "dev", "--on", "main")
    assert "lacked the column kind" in dev.refusal("revert", drop, "--on", "dev")


def test_a_picked_column_is_not_compacted_away(main, dev):
    add_column(dev, "x")
    dev.append(rows(1, 1, x=7))
    main.server.ask("cherry-pick", "dev", "--on", "main")
    main.compact(1)

    assert "the target rewrote rows while it lacked the column x" in main.conflict(dev)


def test_removing_old_schemas_does_not_block_a_merge(main):
    main.table.update_schema().rename_column("kind", "sort").commit()
    dev, path = main.fork("dev"), "/iceberg/v1/main/namespaces/a/tables/events"
    update = {"action": "remove-schemas", "schema-ids": [0]}
    assert main.server.http("POST", path, json={"requirements": [], "updates": [update]}).ok
    dev.append([{"id": 1, "day": 1, "sort": 5}])

    main.merge(dev)

    assert main.read()[0] == {"id": 1, "day": 1, "sort": 5}


def test_a_revert_brings_no_null_back_into_a_required_column(main):
    main.append([{"id": 1, "day": 1, "kind": None}])
    main.delete_by_position(1, [1])
    with main.table.update_schema(allow_incompatible_changes=True) as schema:
        schema.update_column("kind", required=True)

    assert "it would be required" in main.refusal("revert", "main~1", "--on", "main")


def test_an_append_stays_an_append_when_its_branch_has_also_reverted(main):
    main.append(rows(1, 1))
    dev = main.fork("dev")
    main.server.ask("revert", "dev", "--on", "dev")
    dev.append(rows(2, 2))
    main.append(rows(3, 3))

    main.merge(dev)

    assert [one.summary.operation.value for one in main.lineage()[-2:]] == ["delete", "append"]
    assert ids(main)[:3] == [2, 3, 10]


def test_a_compaction_or_a_new_spec_is_not_taken_for_an_overwrite(main, dev):
    other = main.fork("other")
    dev.compact(1)
    dev.append(rows(1, 1))
    other.table.update_spec().add_identity("kind").commit()
    other.delete(20)
    main.append(rows(2, 2))

    main.server.ask("cherry-pick", "dev", "--on", "main")
    main.merge(other)

    assert ids(main) == [1, 2, 10, 11, 12, 21, 22]


def test_a_hidden_tables_rows_do_not_follow_it_to_an_older_name(server, main):
    eve, before = server.user("eve", "reader:main", "writer:dev"), server.head("main")
    main.catalog.create_namespace("hr")
    main.catalog.rename_table("a.events", "hr.pay")
    server.ask("rule", "deny", "eve", "reader:main:hr")
    Events(server, name="hr.pay").append(rows(1, 999))
    server.ask("branch", "create", "dev", "--from", before, token=eve)

    done = server.cli("cherry-pick", "main", "--on", "dev", token=eve)

    assert ("lacks the reader role" in done.stderr, server.head("dev")) == (True, before)


def test_definitions_merge_with_each_other_and_with_rows(main, dev):
    main.table.update_schema().rename_column("kind", "sort").commit()
    main.table.transaction().set_properties(a="1").commit_transaction()
    main.append([{"id": 1, "day": 1, "sort": 5}])
    add_column(dev, "more")
    dev.table.update_spec().add_identity("more").commit()
    dev.table.transaction().set_properties(b="2").commit_transaction()
    dev.append(rows(1, 2, more=6))
    dev.table.manage_snapshots().create_tag(dev.lineage()[-1].snapshot_id, "v1").commit()

    main.merge(dev)

    table = main.table
    assert [list(row.values()) for row in main.read()[:2]] == [[1, 1, 5, None], [2, 1, 0, 6]]
    assert [field.name for field in table.spec().fields] == ["day", "more"]
    assert (table.properties["a"], table.properties["b"]) == ("1", "2")
    tagged = table.scan(snapshot_id=table.refs()["v1"].snapshot_id).to_arrow()
    assert sorted(tagged["id"].to_pylist()) == ids(dev)


def test_a_column_cannot_become_required_past_the_other_sides_rows(main, dev):
    with dev.table.update_schema(allow_incompatible_changes=True) as schema:
        schema.update_column("kind", required=True)
    main.append([{"id": 1, "day": 1, "kind": None}])

    assert "column kind: it would be required, but the target" in main.conflict(dev)


def test_a_rename_merges_with_a_change(main, dev):
    dev.append(rows(1, 2))
    main.append(rows(1, 1))
    main.catalog.rename_table("a.events", "a.renamed")

    assert main.merge(dev)["merged_tables"] == ["a.renamed"]

    assert main.catalog.list_tables("a") == [("a", "renamed")]
    assert tables.read(main.catalog, "a.renamed")[:3] == [1, 2, 10]


def test_a_dbt_style_branch_merges_again_and_again(server):
    tables.create(server.iceberg(), "a.model", 0)
    server.ask("branch", "create", "dbt")
    catalog = server.iceberg("dbt")
    for run in (1, 2):
        tables.create(catalog, "a.model__tmp", run)
        catalog.rename_table("a.model", "a.model__backup")
        catalog.rename_table("a.model__tmp", "a.model")
        catalog.drop_table("a.model__backup")
        tables.create(server.iceberg(), f"a.other{run}")

        server.ask("merge", "dbt", "--into", "main")

        assert tables.read(server.iceberg(), "a.model") == [run]
    assert len(server.iceberg().list_tables("a")) == 3


def test_each_conflict_is_resolved_on_its_own(server):
    for name in "xyz":
        tables.create(server.iceberg(), f"a.{name}", 0)
    server.ask("branch", "create", "dev")
    for branch, own in [("main", 1), ("dev", 2)]:
        for name in "xy":
            server.iceberg(branch).load_table(f"a.{name}").delete()
        for name in "xyz":
            tables.append(server.iceberg(branch), f"a.{name}", own)
    server.iceberg("dev").rename_table("a.x", "a.w")
    merge = ("merge", "dev", "--into", "main", "--take-source", "a.x")

    assert server.cli(*merge).stderr.count("cannot be merged") == 1
    server.ask(*merge, "--keep-target", "a.y")

    found = server.iceberg().list_tables("a")
    assert {name: tables.read(server.iceberg(), f"a.{name}") for _, name in found} == {
        "w": [2],
        "y": [1],
        "z": [0, 1, 2],
    }


def test_a_merge_of_a_previewed_commit_leaves_out_later_ones(main, dev):
    main.append(rows(1, 1))
    dev.append(rows(1, 2))
    preview = main.server.cli("merge", "dev", "--into", "main", "--dry-run").stdout
    dev.append(rows(1, 3))

    main.server.ask("merge", preview.split()[-1], "--into", "main")

    assert "a.events  (changed on both sides, and merged)" in preview
    assert ids(main)[:3] == [1, 2, 10]


def test_nessies_merge_and_transplant_merge_inside_too(main, dev):
    nessie, other = Nessie(main.server.url, ADMIN_TOKEN), main.fork("other")
    picks = []
    for number in (1, 2):
        other.append(rows(1, number))
        picks.append(main.server.head("other"))
    main.append(rows(1, 3))
    dev.append(rows(1, 4))

    assert nessie.merge("dev", "main").json()["wasApplied"]
    for dry_run in (True, False):
        path = f"/api/v2/trees/main@{main.server.head('main')}/history/transplant"
        body = {"fromRefName": "other", "hashesToTransplant": picks, "dryRun": dry_run}
        assert main.server.http("POST", path, json=body).json()["wasSuccessful"]

    assert ids(main)[:5] == [1, 2, 3, 4, 10]


def test_a_setting_or_a_property_turns_it_off(main, dev):
    main.append(rows(1, 1))
    dev.append(rows(1, 2))

    assert main.server.ask("repo", "settings", "--table-merge", "off") == {"table_merge": False}
    assert "a.events was changed on both sides" in main.conflict(dev)
    main.server.ask("repo", "settings", "--table-merge", "on")
    off = {"morag.table-merge.enabled": "false"}
    main.table.transaction().set_properties(off).commit_transaction()
    assert "morag.table-merge.enabled is off" in main.conflict(dev)


@pytest.mark.parametrize("damage", ["gone", "cut", "garbage"])
def test_an_unreadable_manifest_is_an_ordinary_conflict(main, dev, damage):
    main.append(rows(1, 1))
    dev.append(rows(1, 2))
    manifest = dev.lineage()[-1].manifests(dev.table.io)[0]
    path = Path(manifest.manifest_path.removeprefix("file://"))
    if damage == "gone":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:-20] if damage == "cut" else b"PAR1")

    assert f"cannot look inside: cannot read {manifest.manifest_path}" in main.conflict(dev)


def test_no_data_file_is_read(main, dev):
    main.delete(10)
    dev.delete(20)
    for side in (main, dev):
        for file in snapshots.live_files(side.table):
            Path(file.file_path.removeprefix("file://")).unlink(missing_ok=True)

    assert main.merge(dev)["merged_tables"] == ["a.events"]


def test_an_engine_that_read_before_the_merge_must_read_again(main, dev):
    main.append(rows(1, 1))
    dev.append(rows(1, 2))
    stale = main.table
    main.merge(dev)

    with pytest.raises(CommitFailedException):
        snapshots.commit(
            stale, "append", snapshots.data_files(stale, main.arrow(stale, rows(1, 3)))
        )


def test_a_rollback_restores_chosen_tables_under_their_old_names(server):
    catalog = server.iceberg()
    for name in ("a.x", "a.y", "b.z"):
        tables.create(catalog, name, 0)
    good = server.head("main")
    for name in ("a.x", "a.y"):
        tables.append(catalog, name, 1)
    catalog.rename_table("a.x", "a.w")
    catalog.drop_table("b.z")
    catalog.drop_namespace("b")

    assert "neither" in server.cli("rollback", "main", "--to", good, "--table", "a.typo").stderr
    server.ask("rollback", "main", "--to", good, "--table", "a.w", "--table", "b.z")

    assert [tables.read(catalog, name) for name in ("a.x", "a.y", "b.z")] == [[0], [0, 1], [0]]
    assert not catalog.table_exists("a.w")
