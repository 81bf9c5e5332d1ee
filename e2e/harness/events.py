"""One table, partitioned by day, and what engines do to it on a branch."""

from collections.abc import Collection, Iterable
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.manifest import DataFile, DataFileContent
from pyiceberg.table import Table

from harness import snapshots
from harness.server import ADMIN_TOKEN, Server
from harness.sql import duck

NAME = "a.events"
Row = dict[str, Any]


def rows(day: int, *ids: int, **more: int) -> list[Row]:
    return [{"id": id, "day": day, "kind": id % 2, **more} for id in ids]


def by_id(found: Iterable[Row]) -> list[Row]:
    return sorted(found, key=lambda row: row["id"])


class Events:
    def __init__(self, server: Server, branch: str = "main", name: str = NAME) -> None:
        self.server, self.branch, self.name = server, branch, name
        self.catalog = server.iceberg(branch)

    def create(self, **properties: str) -> "Events":
        self.catalog.create_namespace_if_not_exists("a")
        schema = pa.schema([(name, pa.int64()) for name in ("id", "day", "kind")])
        table = self.catalog.create_table(self.name, schema, properties=properties)
        table.update_spec().add_identity("day").commit()
        return self

    def fork(self, branch: str) -> "Events":
        self.server.ask("branch", "create", branch, "--from", self.branch)
        return Events(self.server, branch, self.name)

    @property
    def table(self) -> Table:
        return self.catalog.load_table(self.name)

    def arrow(self, table: Table, new: list[Row]) -> pa.Table:
        return pa.Table.from_pylist(new, table.schema().as_arrow())

    def append(self, new: list[Row]) -> None:
        table = self.table
        table.append(self.arrow(table, new))

    def delete(self, *ids: int) -> None:
        self.table.delete(f"id IN ({', '.join(map(str, ids))})")

    def overwrite(self, day: int, new: list[Row]) -> None:
        table = self.table
        table.overwrite(self.arrow(table, new), f"day = {day}")

    def files(self, table: Table, day: int) -> list[DataFile]:
        """Every spec here starts with the day."""
        return [file for file in snapshots.live_files(table) if file.partition[0] == day]

    def delete_by_position(self, day: int, ids: Collection[int]) -> None:
        table, deletes = self.table, []
        for file in self.files(table, day):
            if file.content == DataFileContent.DATA:
                with table.io.new_input(file.file_path).open() as stream:
                    own = pq.read_table(stream)["id"].to_pylist()
                if positions := [index for index, id in enumerate(own) if id in ids]:
                    deletes.append(snapshots.position_deletes(table, file, positions))
        snapshots.commit(table, "delete", deletes)

    def upsert_kind(self, day: int, kind: int, new: list[Row]) -> None:
        """An equality delete of the day's rows of that kind, and new rows in the same snapshot."""
        table = self.table
        # DuckDB applies it to every partition, so it names the day too.
        delete = snapshots.equality_deletes(table, self.files(table, day)[0], day=day, kind=kind)
        added = snapshots.data_files(table, self.arrow(table, new))
        snapshots.commit(table, "overwrite" if new else "delete", [delete, *added])

    def compact(self, day: int, since: Table | None = None) -> None:
        """With `since`, it has read the day then, and commits only now."""
        read = since or self.table
        kept = [row for row in self.read_with_duckdb(read) if row["day"] == day]
        added = snapshots.data_files(read, self.arrow(read, kept))
        removed = {file.file_path for file in self.files(read, day)}
        sequence = since.last_sequence_number if since else None
        snapshots.commit(self.table, "replace", added, removed, sequence)

    def read(self) -> list[Row]:
        return by_id(self.table.scan().to_arrow().to_pylist())

    def ids(self) -> list[int]:
        return [row["id"] for row in self.read_with_duckdb()]

    def read_with_duckdb(self, table: Table | None = None) -> list[Row]:
        table = table or self.table
        found = _duckdb(f"FROM iceberg_scan('{table.metadata_location}')")
        return by_id(dict(zip(table.schema().column_names, row, strict=True)) for row in found)

    def read_with_morag(self, token: str = ADMIN_TOKEN) -> list[Row]:
        query = f"SELECT * FROM {self.name}"
        return by_id(self.server.ask("sql", "--ref", self.branch, query, token=token))

    def lineage(self) -> list[Any]:
        """The current snapshot and its ancestors, oldest first."""
        table = self.table
        found, snapshot = [], table.current_snapshot()
        while snapshot:
            found.append(snapshot)
            snapshot = table.snapshot_by_id(snapshot.parent_snapshot_id or 0)
        return found[::-1]

    def merge(self, source: "Events", *more: str) -> Any:
        return self.server.ask("merge", source.branch, "--into", self.branch, *more)

    def refusal(self, *command: str) -> str:
        """What a command says that must conflict, and so leave the branch where it is."""
        head = self.server.head(self.branch)
        done = self.server.cli(*command)
        assert "conflict, so nothing was written" in done.stderr, done.stdout + done.stderr
        assert self.server.head(self.branch) == head
        return done.stderr

    def conflict(self, source: "Events") -> str:
        return self.refusal("merge", source.branch, "--into", self.branch)


_duckdb = duck("SET threads = 1")
