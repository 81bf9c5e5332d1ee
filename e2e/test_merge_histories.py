"""Seeded random histories of one table, against a plain model of its rows.

The model knows no files. A commit holds a set of deeds, a merge is a three-way merge of such sets,
and the rows are those that a held deed has added and none has deleted. Morag may call any merge a
conflict. One that it makes must give exactly the model's rows, in PyIceberg and in DuckDB.
"""

import os
import random
from collections import Counter
from dataclasses import dataclass, field

import pytest
from pyiceberg.types import LongType

from harness.events import Events, by_id
from harness.server import REPO

CHOSEN = os.environ.get("MORAG_TEST_SEEDS")
# In 31, a merge brings back an equality delete together with the appends that it is for.
SEEDS = range(*map(int, CHOSEN.split())) if CHOSEN else [*range(8), 31]
STEPS = 70
DAYS = range(5)


@dataclass(eq=False)
class Deed:
    order: int
    added: list = field(default_factory=list)
    deleted: set = field(default_factory=set)
    # A column is known by the name that it was given first.
    new_column: str | None = None
    dropped_column: str | None = None
    renamed: dict = field(default_factory=dict)


def three_way(base, ours, theirs):
    return (ours | (theirs - base)) - (base - theirs)


def columns_of(deeds):
    names = {name: name for name in ("id", "day", "kind")}
    in_order = sorted(deeds, key=lambda deed: deed.order)
    names |= {deed.new_column: deed.new_column for deed in in_order if deed.new_column}
    for deed in in_order:
        names |= {column: name for column, name in deed.renamed.items() if column in names}
        names.pop(deed.dropped_column, None)
    return names


def rows_of(deeds):
    deleted, names = set().union(*(deed.deleted for deed in deeds)), columns_of(deeds)
    kept = [row for deed in deeds for row in deed.added if row["id"] not in deleted]
    return by_id({name: row.get(column) for column, name in names.items()} for row in kept)


class History:
    def __init__(self, server, seed):
        self.server, self.random, self.seed = server, random.Random(seed), seed
        # PyIceberg does not read equality deletes.
        self.has_equality_deletes = seed % 2 == 1
        self.count, self.outcomes = 0, Counter()
        main = Events(server).create()
        root = server.head("main")
        self.deeds, self.parents, self.heads = {root: frozenset()}, {root: []}, {"main": root}
        for _ in range(4):
            self.append(main)
        self.branches = [main, main.fork("b"), main.fork("c")]
        self.heads |= {name: self.heads["main"] for name in "bc"}

    def number(self):
        self.count += 1
        return self.count

    def held(self, side):
        return self.deeds[self.heads[side.branch]]

    def record(self, side, deeds, merged=()):
        head = self.server.head(side.branch)
        if head != self.heads[side.branch]:
            self.deeds[head], self.parents[head] = deeds, [self.heads[side.branch], *merged]
            self.heads[side.branch] = head

    def did(self, side, **deed):
        self.record(side, self.held(side) | {Deed(self.number(), **deed)})

    def ancestors(self, commits):
        found, todo = set(), list(commits)
        while todo:
            if (commit := todo.pop()) not in found:
                found.add(commit)
                todo += self.parents[commit]
        return found

    def base(self, left, right):
        common = self.ancestors(left) & self.ancestors(right)
        below = self.ancestors(parent for commit in common for parent in self.parents[commit])
        bases = [commit for commit in self.deeds if commit in common - below]
        self.outcomes["criss-cross"] += len(bases) > 1
        deeds = self.deeds[bases[0]]
        for index, other in enumerate(bases[1:], 1):
            deeds = three_way(self.base(bases[:index], [other]), deeds, self.deeds[other])
        return deeds

    def new_rows(self, side, day, **fixed):
        """As the model keeps them, and as the branch names their columns."""
        names, rows = columns_of(self.held(side)), []
        for _ in range(self.random.randint(2, 4)):
            row = {column: self.number() for column in names}
            rows.append(row | {"day": day, "kind": self.random.randrange(3)} | fixed)
        return rows, [{names[column]: value for column, value in row.items()} for row in rows]

    def some_day(self, side):
        """A day that has rows, and its rows. Each branch favours its own, or all would conflict."""
        rows = rows_of(self.held(side))
        own = [row for row in rows if row["day"] % 3 == self.branches.index(side)]
        day = self.random.choice(own * 6 + rows)["day"]
        return day, [row for row in rows if row["day"] == day]

    def append(self, side):
        rows, named = self.new_rows(side, self.random.choice(DAYS))
        side.append(named)
        self.did(side, added=rows)

    def delete(self, side):
        day, rows = self.some_day(side)
        ids = {row["id"] for row in self.random.sample(rows, min(2, len(rows)))}
        if self.has_equality_deletes or self.random.random() < 0.4:
            side.delete_by_position(day, ids)
        else:
            side.delete(*ids)
        self.did(side, deleted=ids)

    def overwrite(self, side):
        day, old = self.some_day(side)
        if self.has_equality_deletes:
            kind = self.random.choice(old)["kind"]
            old = [row for row in old if row["kind"] == kind]
            rows, named = self.new_rows(side, day, kind=kind)
            side.upsert_kind(day, kind, named)
        else:
            rows, named = self.new_rows(side, day)
            side.overwrite(day, named)
        self.did(side, added=rows, deleted={row["id"] for row in old})

    def compact(self, side):
        (day, rows), since = self.some_day(side), None
        if self.has_equality_deletes and self.random.random() < 0.5:
            since, kind = side.table, self.random.choice(rows)["kind"]
            side.upsert_kind(day, kind, [])
            self.did(side, deleted={row["id"] for row in rows if row["kind"] == kind})
        side.compact(day, since)
        self.did(side)

    def evolve(self, side):
        table, names = side.table, columns_of(self.held(side))
        own, name = sorted(names.keys() - {"id", "day", "kind"}), f"c{self.number()}"
        choice = self.random.choice(["add", "spec", *(["rename", "drop"] if own else ["add"])])
        if choice == "add":
            table.update_schema().add_column(name, LongType()).commit()
            self.did(side, new_column=name)
        elif choice == "rename":
            table.update_schema().rename_column(names[own[0]], name).commit()
            self.did(side, renamed={own[0]: name})
        elif choice == "drop":
            table.update_schema().delete_column(names[own[0]]).commit()
            self.did(side, dropped_column=own[0])
        elif not self.has_equality_deletes:
            with table.update_spec() as spec:
                (spec.remove_field if len(table.spec().fields) > 1 else spec.add_identity)("kind")
            self.did(side)

    def rename(self, side):
        name = f"a.t{self.number()}"
        side.catalog.rename_table(side.name, name)
        side.name = name
        self.record(side, self.held(side))

    def attempt(self, side, route, body, base, theirs, merged=()):
        expected = three_way(base, self.held(side), theirs)
        answer = self.server.http("POST", f"{REPO}/{route}", json=body)
        if answer.status_code == 409:
            assert self.server.head(side.branch) == self.heads[side.branch]
            assert "cannot look inside" not in answer.text
            self.outcomes["conflict"] += 1
            print(" ", answer.json()["message"])
            if route != "merge":
                return
            winner = self.random.choice(["source", "target"])
            expected, chosen = theirs if winner == "source" else self.held(side), {}
            # To settle a table's name can bring up a conflict under that name.
            while answer.status_code == 409:
                keys = {conflict["key"] for conflict in answer.json()["conflicts"]}
                assert keys and not keys & chosen.keys(), answer.text
                chosen |= dict.fromkeys(keys, winner)
                answer = self.server.http(
                    "POST", f"{REPO}/{route}", json=body | {"resolutions": chosen}
                )
        assert answer.status_code == 200, answer.text
        self.outcomes[route] += bool(answer.json()["merged_tables"])
        self.record(side, expected, merged)
        (side.name,) = map(".".join, side.catalog.list_tables("a"))

        assert side.read_with_duckdb() == rows_of(expected)
        if not self.has_equality_deletes:
            assert side.read() == rows_of(expected)

    def merge(self, side, source=None):
        others = [other.branch for other in self.branches if other is not side]
        source = source or self.heads[self.random.choice(others)]
        base, body = self.base([self.heads[side.branch]], [source]), {"source": source}
        self.attempt(
            side, "merge", body | {"into": side.branch}, base, self.deeds[source], [source]
        )

    def criss_cross(self, side):
        other, before = (
            self.random.choice([b for b in self.branches if b is not side]),
            {**self.heads},
        )
        self.merge(side, before[other.branch])
        self.merge(other, before[side.branch])

    def recent(self, side):
        commits = [self.heads[side.branch]]
        while len(commits) < 5 and self.parents[self.parents[commits[-1]][0]]:
            commits.append(self.parents[commits[-1]][0])
        commit = self.random.choice(commits)
        return commit, self.deeds[commit], self.deeds[self.parents[commit][0]]

    def cherry_pick(self, side):
        commit, after, before = self.recent(self.random.choice(self.branches))
        self.attempt(side, "cherry-pick", {"commit": commit, "on": side.branch}, before, after)

    def revert(self, side):
        commit, after, before = self.recent(side)
        self.attempt(side, "revert", {"commit": commit, "on": side.branch}, after, before)

    def merges_inside(self):
        return sum(self.outcomes[route] for route in ("merge", "cherry-pick", "revert"))

    def step(self):
        weights = {
            **{self.append: 9, self.delete: 3, self.overwrite: 2, self.compact: 2},
            **{self.evolve: 2, self.rename: 0.5},
            **{self.merge: 5, self.criss_cross: 2, self.cherry_pick: 3, self.revert: 3},
        }
        side = self.random.choice(self.branches)
        (action,) = self.random.choices(list(weights), list(weights.values()))
        print(action.__name__, side.branch)
        (action if rows_of(self.held(side)) else self.append)(side)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_merge_that_succeeds_gives_the_models_rows(server, seed):
    history = History(server, seed)
    for step in range(3 * STEPS):
        if step < STEPS or history.merges_inside() < 3:
            history.step()

    main, other = history.branches[:2]
    ours, theirs = (rows_of(history.held(side)) for side in (main, other))
    assert main.read_with_morag() == ours
    query = {"from": other.branch, "to": "main", "key": main.name, "depth": "rows", "by": "id"}
    diff = server.http("GET", f"{REPO}/table-diff", params=query).json()["rows"]
    old, new = ({row["id"] for row in rows} for rows in (theirs, ours))
    assert (diff["added"], diff["removed"]) == (len(new - old), len(old - new))
    # A merge that always conflicted would be right, and useless.
    print(history.outcomes)
    assert history.merges_inside() >= 3
