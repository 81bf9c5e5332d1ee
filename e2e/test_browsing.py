"""The routes that the UI browses with: paging, filters, statistics, and what they hide."""

import random
from datetime import date, timedelta
from decimal import Decimal

import pyarrow as pa
import pytest

from harness import imported, tables
from harness.events import Events, rows
from harness.imported import History
from harness.server import ADMIN_TOKEN, REPO


def get(server, route, token=ADMIN_TOKEN, **query):
    answer = server.http("GET", f"{REPO}/{route}", token, params=query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def all_commits(server, token=ADMIN_TOKEN, **query):
    found, position = [], {}
    while True:
        page = get(server, "graph", token, **query, **position)
        found += page["commits"]
        if page["next"] is None:
            return found
        position = {"from": page["next"]}


def subjects(commits):
    return [commit["meta"]["message"] for commit in commits]


@pytest.mark.parametrize("step", [timedelta(hours=1), timedelta(0)], ids=["apart", "at one time"])
def test_pages_of_the_graph_hold_each_commit_once(server_on_each_database, step):
    server, chance = server_on_each_database, random.Random(1)
    history, branches = History(server, step), ["main", "a", "b", "gone", "lost"]
    history.commit("main")
    for name in branches[1:]:
        history.fork(name)
    for _ in range(120):
        target, source = chance.sample(branches, 2)
        history.commit(target, merged=source if chance.random() < 0.2 else "")
    history.publish({"a": "a", "b": "b"})
    reader = server.token("r", "reader:main", "reader:a")

    for token, query in [(ADMIN_TOKEN, {}), (ADMIN_TOKEN, {"ref": "b"}), (reader, {})]:
        whole = get(server, "graph", token, limit=2000, **query)["commits"]
        assert len(whole) > 60
        for limit in (1, 7):
            assert all_commits(server, token, limit=limit, **query) == whole
        for until in (commit["time"] for commit in whole[5::20]):
            expected = [commit for commit in whole if commit["time"] <= until]
            assert all_commits(server, token, limit=30, until=until, **query) == expected


def test_a_filter_that_finds_little_answers_in_parts(server):
    history = History(server)
    for _ in range(2100):
        history.commit("main")
    history.publish()

    first = get(server, "graph", as_of="2024-03-27T12:00:00Z", author="nobody")
    assert (first["commits"], first["next_time"]) == ([], "2024-01-04T04:00:00.000000Z")
    found = all_commits(
        server, text="mit 9", since="2024-01-05T01:00:00Z", until="2024-02-07T12:00:00Z"
    )
    assert subjects(found) == ["Commit 900", "Commit 99", "Commit 98", "Commit 97"]


def test_neither_a_cursor_nor_a_filter_shows_what_is_hidden(server):
    for name in ("hr.payroll", "sales.orders"):
        tables.create(server.iceberg(), name, 1)
    server.ask("branch", "create", "secret")
    server.iceberg("secret").create_namespace("plans")
    token, hidden, head = (
        server.token("r", "reader:main:sales.*"),
        server.head("secret"),
        server.head("main"),
    )

    for cursor in (hidden, f"{head}.{hidden[:16]}"):
        assert server.http("GET", f"{REPO}/graph?from={cursor}", token).status_code == 404
    assert server.http("GET", f"{REPO}/graph?ref=main&from={hidden}").status_code == 404
    for query in ({"text": "payroll"}, {"key": "hr.payroll"}, {"key": "hr"}):
        assert all_commits(server, token, **query) == []
        assert all_commits(server, **query)
    assert len(all_commits(server, token, key="sales")) == 3
    refusals = [
        server.http("GET", f"{REPO}/graph?from={head}.{line}", token).text
        for line in (hidden, "0" * 8)
    ]
    assert refusals[0] == refusals[1]
    mixed = server.token("mixed", "reader:main", "reader:secret:sales.*")
    assert len(all_commits(server, mixed, key="hr")) == 3
    assert [
        entry["key"] for entry in get(server, "search/entries", token, text="r")["entries"]
    ] == ["sales.orders"]
    for route in ("table/files", "table/evolution", "table/branches", "metadata", "view"):
        assert server.http("GET", f"{REPO}/{route}?key=hr.payroll", token).status_code == 403


def test_a_reset_does_not_name_the_keys_of_a_hash_that_the_ref_is_not_at(server):
    for name in ("dev", "secret"):
        server.ask("branch", "create", name)
    server.iceberg("secret").create_namespace("layoffs")
    token = server.token("m", "reader:main", "reader:dev", "maintainer:dev:sales.*")
    request = {
        "name": "dev",
        "kind": "branch",
        "to": "main",
        "expected_head": server.head("secret"),
    }

    answer = server.http("POST", f"{REPO}/reset", token, json=request)

    assert (answer.json()["code"], "layoffs" in answer.text) == ("ref_moved", False)


def test_listings_and_searches_page_past_what_is_hidden(server):
    history, names = (
        History(server),
        [f"n{space}.t{number}" for space in range(30) for number in range(80)],
    )
    spaces = [imported.namespace(f"n{space}") for space in range(30)]
    history.commit("main", [*spaces, *map(imported.table, names)])
    history.publish()
    token = server.token("r", "reader:main:n9.t7*", "reader:main:n1.t7")

    def listed(route, token, **query):
        found, position = [], {}
        while position is not None:
            page = get(server, route, token, limit=4, **query, **position)
            found += [entry["key"] for entry in page["entries"]]
            position = page["next"] and {"after": page["next"]}
        return found

    assert listed("entries", ADMIN_TOKEN) == sorted(f"n{space}" for space in range(30))
    assert listed("entries", token) == ["n1", "n9"]
    assert listed("entries", token, namespace="n9") == sorted(
        n for n in names if n.startswith("n9.t7")
    )
    assert listed("search/entries", ADMIN_TOKEN, text="T79 n") == sorted(
        n for n in names if "t79" in n
    )


def test_statistics_add_up_files_in_each_types_own_order(server):
    def batch(number, real, price, day, word):
        values = {"n": number, "real": real, "price": price, "day": day, "word": word}
        types = [pa.int32(), pa.float32(), pa.decimal128(9, 2), pa.date32(), pa.string()]
        return pa.table(
            {name: [value] for name, value in values.items()},
            pa.schema(zip(values, types, strict=True)),
        )

    batches = [
        batch(-300, -0.5, Decimal("-1.25"), date(1969, 12, 31), "é"),
        batch(2, -2.5, Decimal("300"), date(2026, 3, 1), "z"),
        batch(256, 0.1, None, None, None),
    ]
    server.iceberg().create_namespace("a")
    table = server.iceberg().create_table("a.t", batches[0].schema)
    for one in batches:
        table.append(one)
    table.update_schema().union_by_name(pa.schema([("later", pa.int64())])).commit()

    report = get(server, "table/files", key="a.t", limit=2)

    assert [
        [column[part] for part in ("name", "lower", "upper", "values", "nulls")]
        for column in report["statistics"]
    ] == [
        ["n", "-300", "256", 3, 0],
        ["real", "-2.5", "0.1", 3, 0],
        ["price", "-1.25", "300.00", 3, 1],
        ["day", "1969-12-31", "2026-03-01", 3, 1],
        ["word", "z", "é", 3, 1],
        ["later", None, None, None, None],
    ]
    files = report["files"] + get(server, "table/files", key="a.t", offset=report["next"])["files"]
    expected = table.inspect.files().to_pylist()
    assert sorted((f["path"], f["bytes"]) for f in files) == sorted(
        (f["file_path"], f["file_size_in_bytes"]) for f in expected
    )
    for query in ("snapshot=1", "manifest=file:///etc/hosts", "file=x", "offset=-1"):
        assert server.http("GET", f"{REPO}/table/files?key=a.t&{query}").status_code == 400


def test_small_files_count_only_where_a_compaction_would_help(server):
    events = Events(server).create()
    for number in range(5):
        events.append(rows(1, number) + rows(2 + number, 10 + number))
    events.delete_by_position(1, [0])

    report = get(server, "table/files", key="a.events")

    assert report["small_files"] == {"files": 5, "partitions": 1, "under_bytes": 32 << 20}
    assert [file["content"] for file in report["files"]].count("position_deletes") == 1
    assert (report["file_count"], report["files_in_statistics"]) == (11, 10)


def test_a_comparison_names_the_undoings_of_the_source_that_still_stand(server_on_each_database):
    server = server_on_each_database

    def work(branch, name):
        server.iceberg(branch).create_namespace(name)
        return server.ask("merge", branch, "--into", "main")["commit"]["id"]

    def undo(*command):
        return server.ask(*command)["commit"]["id"]

    def standing():
        return [commit["id"] for commit in get(server, "compare", source="dev")["undone_by"]]

    server.iceberg().create_namespace("start")
    for name in ("dev", "other"):
        server.ask("branch", "create", name)
    first, unrelated = work("dev", "a"), work("other", "x")
    undo("revert", unrelated, "--on", "main")
    assert standing() == []

    reverted = undo("revert", first, "--on", "main")
    second = work("dev", "b")
    server.iceberg("dev").create_namespace("unmerged")
    assert standing() == [reverted]
    restored = undo("revert", reverted, "--on", "main")
    assert standing() == []
    undo("revert", restored, "--on", "main")
    assert standing() == [reverted]

    rolled_back = undo("rollback", "main", "--to", unrelated)
    assert standing() == [rolled_back]
    undo("rollback", "main", "--to", second)
    assert standing() == [reverted]


@pytest.mark.parametrize(
    ("commands", "undoer"),
    [
        ("merge dev --into main; rollback main --to main~2 --table other", None),
        ("rollback main --to main~2; merge dev --into main", None),
        ("merge dev --into main; revert main --on main; merge main --into dev", None),
        ("merge dev --into main; merge main --into dev; revert main --on main", 0),
        (
            "merge dev --into main; revert main --on main; rollback main --to main~3 --table other",
            1,
        ),
        ("merge dev --into main; branch create fix; revert fix --on fix; merge fix --into main", 0),
        ("merge dev --into main; branch create fix; revert fix --on fix", None),
    ],
)
def test_only_what_has_taken_the_sources_work_away_counts_as_an_undoing(server, commands, undoer):
    server.iceberg().create_namespace("start")
    server.ask("branch", "create", "dev")
    server.iceberg("dev").create_namespace("work")
    server.iceberg().create_namespace("other")

    for command in commands.split(";"):
        server.ask(*command.split())

    found = [commit["id"] for commit in get(server, "compare", source="dev")["undone_by"]]
    assert found == ([] if undoer is None else [server.ask("log")[undoer]["id"]])
