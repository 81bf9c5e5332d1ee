"""What the merge and the row diff of a 1,000-row change cost, with 1,000 files and with 10,000."""

import itertools
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from harness import snapshots
from harness.events import NAME, Events, rows
from harness.server import REPO, Server

ROWS, SIZES = 1000, (1000, 10_000)
_ids = itertools.count(1_000_000, ROWS)


def new_rows(day: int) -> list[dict[str, Any]]:
    first = next(_ids)
    return rows(day, *range(first, first + ROWS))


def fill(server: Server, files: int, per_manifest: int) -> Events:
    """One file a day. Only the first days' are ever read, so the others have one row."""
    main = Events(server).create()
    for start in range(0, files, per_manifest):
        days, table = range(start, start + per_manifest), main.table
        found = [row for day in days for row in (new_rows(day) if day < 50 else rows(day, day))]
        snapshots.commit(table, "append", snapshots.data_files(table, main.arrow(table, found)))
    return main


def append(side: Events, day: int) -> None:
    side.append(new_rows(day))


def rewrite(side: Events, day: int) -> None:
    table = side.table
    added = snapshots.data_files(table, side.arrow(table, new_rows(day)))
    snapshots.commit(table, "overwrite", added, {file.file_path for file in side.files(table, day)})


def timed(server: Server, method: str, route: str, **options: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    answer = server.http(method, f"{REPO}/{route}", **options)
    elapsed = time.perf_counter() - start
    assert answer.status_code == 200, answer.text
    return elapsed * 1000, answer.json()


def measure(main: Events, change: Callable[[Events, int], None], day: int) -> tuple[float, float]:
    """Milliseconds for the diff and for the merge. Each has a change of its own, not yet cached."""
    target = main.fork(f"target/{next(_ids)}")
    diffed, merged = (target.fork(f"source/{next(_ids)}") for _ in range(2))
    change(diffed, day)
    change(merged, day)
    query = {"from": target.branch, "to": diffed.branch, "key": NAME, "depth": "rows"}
    diff_time, diff = timed(main.server, "GET", "table-diff", params=query)
    assert diff["rows"]["added"] == ROWS
    append(target, -1)
    body = {"source": merged.branch, "into": target.branch}
    merge_time, report = timed(main.server, "POST", "merge", json=body)
    assert report["merged_tables"] == [NAME]
    return diff_time, merge_time


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 15
    print("| Manifests | Change | Work | 1,000 files | 10,000 files | Ratio |\n" + "|---" * 6 + "|")
    for layout in ("100 files each", "one for all"):
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            servers = [Server(Path(folder)).start() for folder in (small, large)]
            try:
                lakes = [
                    fill(server, size, 100 if layout == "100 files each" else size)
                    for server, size in zip(servers, SIZES, strict=True)
                ]
                for change in (append, rewrite):
                    # The two take turns, so that noise hits both.
                    runs = [[measure(lake, change, day) for lake in lakes] for day in range(rounds)]
                    for index, work in enumerate(["row diff", "merge"]):
                        a, b = (
                            statistics.median(run[size][index] for run in runs) for size in (0, 1)
                        )
                        figures = f"{a:.1f} ms | {b:.1f} ms | {b / a:.2f}"
                        print(f"| {layout} | {change.__name__} | {work} | {figures} |", flush=True)
            finally:
                for server in servers:
                    server.stop()


if __name__ == "__main__":
    main()
