"""Snapshots that PyIceberg reads but cannot make: merge-on-read deletes and compactions."""

import random
import uuid
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.conversions import to_bytes
from pyiceberg.io.pyarrow import _dataframe_to_data_files
from pyiceberg.manifest import (
    DataFile,
    DataFileContent,
    FileFormat,
    ManifestContent,
    ManifestEntry,
    ManifestEntryStatus,
    ManifestFile,
    ManifestWriterV2,
    write_manifest_list,
)
from pyiceberg.table import Table
from pyiceberg.table.snapshots import Operation, Snapshot, Summary
from pyiceberg.table.update import AddSnapshotUpdate, SetSnapshotRefUpdate
from pyiceberg.types import LongType

FILE_PATH, POSITION = 2147483546, 2147483545


class _DeleteManifestWriter(ManifestWriterV2):
    def content(self) -> ManifestContent:
        return ManifestContent.DELETES

    @property
    def _meta(self) -> dict[str, str]:
        return {**super()._meta, "content": "deletes"}


def live_files(table: Table) -> list[DataFile]:
    current = table.current_snapshot()
    manifests = current.manifests(table.io) if current else []
    return [entry.data_file for one in manifests for entry in one.fetch_manifest_entry(table.io)]


def data_files(table: Table, rows: pa.Table) -> list[DataFile]:
    files = list(_dataframe_to_data_files(table.metadata, rows, table.io)) if len(rows) else []
    for file in files:
        file.spec_id = table.spec().spec_id
    return files


def position_deletes(table: Table, data: DataFile, positions: Sequence[int]) -> DataFile:
    columns = {
        (FILE_PATH, "file_path"): pa.array([data.file_path] * len(positions)),
        (POSITION, "pos"): pa.array(sorted(positions), pa.int64()),
    }
    bounds = {FILE_PATH: data.file_path.encode()}
    more = {"lower_bounds": bounds, "upper_bounds": bounds}
    return _delete_file(table, data, columns, DataFileContent.POSITION_DELETES, more)


def equality_deletes(table: Table, beside: DataFile, **values: int) -> DataFile:
    """For the partition that `beside` is in."""
    ids = {name: table.schema().find_field(name).field_id for name in values}
    bounds = {ids[name]: to_bytes(LongType(), value) for name, value in values.items()}
    more = {
        "equality_ids": list(bounds),
        "lower_bounds": bounds,
        "upper_bounds": bounds,
        "null_value_counts": dict.fromkeys(bounds, 0),
    }
    columns = {(ids[name], name): pa.array([value], pa.int64()) for name, value in values.items()}
    return _delete_file(table, beside, columns, DataFileContent.EQUALITY_DELETES, more)


def _delete_file(
    table: Table,
    beside: DataFile,
    columns: dict[tuple[int, str], pa.Array],
    content: DataFileContent,
    more: dict[str, Any],
) -> DataFile:
    fields = [
        pa.field(name, values.type, metadata={"PARQUET:field_id": str(field_id)})
        for (field_id, name), values in columns.items()
    ]
    rows = pa.table(list(columns.values()), schema=pa.schema(fields))
    output = table.io.new_output(f"{table.properties['write.data.path']}/{uuid.uuid4()}.parquet")
    with output.create() as stream:
        pq.write_table(rows, stream)
    file = DataFile.from_args(
        content=content,
        file_path=output.location,
        file_format=FileFormat.PARQUET,
        partition=beside.partition,
        record_count=len(rows),
        file_size_in_bytes=len(output),
        **more,
    )
    file.spec_id = beside.spec_id
    return file


def commit(
    table: Table,
    operation: str,
    added: Iterable[DataFile] = (),
    removed: Collection[str] = (),
    data_sequence: int | None = None,
    **summary: str,
) -> None:
    """`data_sequence` is for a compaction that deletes since then still apply to."""
    snapshot_id, parent = random.SystemRandom().getrandbits(62), table.current_snapshot()
    sequence = table.metadata.next_sequence_number()
    parent_id = parent.snapshot_id if parent else None

    def new_file() -> Any:
        return table.io.new_output(f"{table.properties['write.metadata.path']}/{uuid.uuid4()}.avro")

    def writer(spec_id: int, holds_data: bool) -> ManifestWriterV2:
        kind = ManifestWriterV2 if holds_data else _DeleteManifestWriter
        return kind(table.specs()[spec_id], table.schema(), new_file(), snapshot_id, "deflate")

    groups: dict[tuple[int, bool], list[DataFile]] = {}
    for file in added:
        groups.setdefault((file.spec_id, file.content == DataFileContent.DATA), []).append(file)
    manifests: list[ManifestFile] = []
    for group, files in groups.items():
        with writer(*group) as new:
            for file in files:
                new.add_entry(
                    ManifestEntry.from_args(
                        status=ManifestEntryStatus.ADDED,
                        snapshot_id=snapshot_id,
                        sequence_number=data_sequence,
                        data_file=file,
                    )
                )
        manifests.append(new.to_manifest_file())
    for old in parent.manifests(table.io) if parent else []:
        entries = old.fetch_manifest_entry(table.io) if removed else []
        if not any(entry.data_file.file_path in removed for entry in entries):
            manifests.append(old)
            continue
        with writer(old.partition_spec_id, old.content == ManifestContent.DATA) as new:
            for entry in entries:
                (new.delete if entry.data_file.file_path in removed else new.existing)(entry)
        manifests.append(new.to_manifest_file())

    output = new_file()
    with write_manifest_list(2, output, snapshot_id, parent_id, sequence, "deflate") as listing:
        listing.add_manifests(manifests)
    snapshot = Snapshot.model_validate(
        {
            "snapshot-id": snapshot_id,
            "parent-snapshot-id": parent_id,
            "sequence-number": sequence,
            "manifest-list": output.location,
            "summary": Summary(Operation(operation), **summary),
            "schema-id": table.schema().schema_id,
        }
    )
    main = SetSnapshotRefUpdate.model_validate(
        {"ref-name": "main", "type": "branch", "snapshot-id": snapshot_id}
    )
    table._do_commit((AddSnapshotUpdate(snapshot=snapshot), main), ())
