"""kill -9 in the middle of writes."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import requests

from harness import tables

WRITERS = 6


def test_every_acknowledged_transaction_survives_whole(server_on_each_database):
    """Each writer counts up in two tables, changing both in one transaction."""
    server = server_on_each_database
    catalog = server.iceberg()
    pairs = [(f"left{writer}", f"right{writer}") for writer in range(WRITERS)]
    for name in (name for pair in pairs for name in pair):
        tables.create(catalog, f"a.{name}")
    acknowledged = [0] * WRITERS

    def write_until_the_crash(writer):
        for number in count(acknowledged[writer] + 1):
            update = {"action": "set-properties", "updates": {"number": str(number)}}
            change = {"requirements": [], "updates": [update]}
            changes = [
                {"identifier": {"namespace": ["a"], "name": n}, **change} for n in pairs[writer]
            ]
            try:
                body = {"table-changes": changes}
                response = server.http("POST", "/iceberg/v1/main/transactions/commit", json=body)
            except requests.ConnectionError:
                return
            assert response.status_code == 204, response.text
            acknowledged[writer] = number

    for _ in range(3):
        goal, deadline = sum(acknowledged) + 40, time.monotonic() + 60
        with ThreadPoolExecutor(WRITERS) as pool:
            outcomes = pool.map(write_until_the_crash, range(WRITERS))
            while sum(acknowledged) < goal and time.monotonic() < deadline:
                time.sleep(0.01)
            server.stop(signal.SIGKILL)
            list(outcomes)
        assert sum(acknowledged) >= goal
        server.start()

        for writer, pair in enumerate(pairs):
            left, right = (
                int(catalog.load_table(("a", n)).properties.get("number", 0)) for n in pair
            )
            # The transaction in flight may have landed without its answer.
            assert left == right and left - acknowledged[writer] in (0, 1)
            acknowledged[writer] = left
        assert server.subjects("main").count("Change 2 tables") == sum(acknowledged)
