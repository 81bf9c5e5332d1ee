"""Shorthand for tables with one column of numbers, written and read by PyIceberg."""

import pyarrow as pa
from pyiceberg.catalog import Catalog

IDS = pa.schema([("id", pa.int64())])


def create(catalog: Catalog, name: str, *ids: int) -> None:
    catalog.create_namespace_if_not_exists(name.rsplit(".", 1)[0])
    catalog.create_table(name, IDS)
    if ids:
        append(catalog, name, *ids)


def append(catalog: Catalog, name: str, *ids: int) -> None:
    catalog.load_table(name).append(pa.table({"id": ids}, schema=IDS))


def read(catalog: Catalog, name: str) -> list[int]:
    return sorted(catalog.load_table(name).scan().to_arrow()["id"].to_pylist())
