"""What a request costs with 10 rules and with 10,000, all of which are about its caller."""

import http.client
import json
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from harness import tables
from harness.server import REPO, Server

TABLE = "/iceberg/v1/main/namespaces/sales/tables/t7"
CHANGE = {"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "v"}}]}
REQUESTS = {
    "Load a table": ("GET", TABLE, None),
    "List 100 tables": ("GET", "/iceberg/v1/main/namespaces/sales/tables", None),
    "List 100 branches": ("GET", "/api/v2/trees", None),
    "Commit to a table": ("POST", TABLE, json.dumps(CHANGE)),
}


def fill(server: Server, rules: int) -> str:
    """Returns a token of a user whose group has all the rules."""
    for number in range(100):
        tables.create(server.iceberg(), f"sales.t{number}")
        server.http("POST", f"{REPO}/refs", json={"name": f"etl/{number}", "kind": "branch"})
    ann = server.user("ann")
    server.ask("group", "create", "all")
    server.ask("group", "add", "all", "ann")
    server.ask("rule", "allow", "group:all", "writer:*:sales.*", "reader:etl/*")
    for effect, shape in [
        ("allow", "writer:team{}/*"),
        ("allow", "reader:main:dept{}.*"),
        ("deny", "reader:*:sales.secret{}"),
        ("deny", "writer:release/{}*:*"),
    ]:
        grants = [shape.format(number) for number in range((rules - 2 + 3) // 4)]
        for start in range(0, len(grants), 1000):
            server.ask("rule", effect, "group:all", *grants[start : start + 1000])
    return str(server.ask("token", "create", "job", "--grant", "writer:*", token=ann)["secret"])


def measure(targets: list[tuple[Server, str]], request: str, rounds: int) -> list[float]:
    """Median microseconds for each server. They take turns, so that noise hits both."""
    method, path, body = REQUESTS[request]
    connections = [
        http.client.HTTPConnection(one.url.removeprefix("http://")) for one, _ in targets
    ]
    samples: list[list[float]] = [[] for _ in targets]
    for turn in range(rounds * 11 // 10):
        for index in sorted(range(len(targets)), reverse=turn % 2 == 1):
            headers = {
                "Authorization": f"Bearer {targets[index][1]}",
                "Content-Type": "application/json",
            }
            start = time.perf_counter()
            connections[index].request(method, path, body, headers)
            response = connections[index].getresponse()
            answer = response.read()
            samples[index].append((time.perf_counter() - start) * 1e6)
            assert response.status == 200, answer
    return [statistics.median(times[-rounds:]) for times in samples]


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 3000
    with ExitStack() as stack:
        targets = []
        for rules in (10, 10_000):
            server = Server(Path(stack.enter_context(tempfile.TemporaryDirectory()))).start()
            stack.callback(server.stop)
            targets.append((server, fill(server, rules)))
        counts = [f"{len(server.ask('rule', 'list')):,} rules" for server, _ in targets]
        print(f"| Request | {' | '.join(counts)} | Change |\n|---|---|---|---|")
        for request in REQUESTS:
            few, many = measure(targets, request, rounds)
            print(f"| {request} | {few:,.0f} µs | {many:,.0f} µs | {many / few - 1:+.1%} |")


if __name__ == "__main__":
    main()
