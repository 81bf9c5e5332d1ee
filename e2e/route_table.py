"""Every route, with a request that succeeds and the least that its caller must be.

In a path or a body, MAIN, DEV and BASE stand for the heads of `main`, `dev` and `main~1`, FILE for
the metadata file of the dropped table `a.gone`, VIEW for that of `a.lost`, and DATA for one of
`a.t`.
"""

from harness.nessie import key, namespace

LEVELS = ["anyone", "signed in", "reader", "writer", "maintainer", "admin", "installation"]
# Tokens do not manage tokens, unless they administer the repository.
OWN_TOKENS = "reader, or admin for a token"

R = "/morag/v1/repos/default"
N = "/iceberg/v1/dev/namespaces"
SCHEMA = {"type": "struct", "fields": []}
SQL = {"type": "sql", "dialect": "spark", "sql": "SELECT 1"}
VERSION = {
    "version-id": 1,
    "timestamp-ms": 1,
    "schema-id": 0,
    "summary": {},
    "representations": [SQL],
}
NEW_VIEW = {"name": "new", "schema": SCHEMA, "view-version": {**VERSION, "default-namespace": []}}
CHANGE = {"requirements": [], "updates": [{"action": "set-properties", "updates": {"k": "v"}}]}
COMMIT = {"commitMeta": {"message": "m"}, "operations": [namespace("new")]}
AT_BASE = {"type": "BRANCH", "name": "main", "hash": "BASE"}
FROM_DEV = {"fromRefName": "dev", "fromHash": "DEV"}
PICKS = {"fromRefName": "dev", "hashesToTransplant": ["DEV"]}
GC = {"config": {"type": "GARBAGE_COLLECTOR", "defaultCutoffPolicy": "P30D"}}
KEYS = {"requestedKeys": [key("a.t")]}


def named(name):
    return {"namespace": ["a"], "name": name}


MORAG = [
    ("anyone", "GET /morag/v1/openapi.json"),
    ("anyone", "GET /morag/v1/session"),
    ("anyone", "POST /morag/v1/session", {"user": "spare", "secret": "a long password"}),
    ("anyone", "DELETE /morag/v1/session"),
    ("signed in", "GET /morag/v1/me"),
    ("signed in", "GET /morag/v1/repos"),
    ("installation", "POST /morag/v1/repos", {"name": "new"}),
    ("installation", "DELETE /morag/v1/repos/eu?confirm=eu"),
    ("installation", "PUT /morag/v1/repos/eu/warehouse", {"warehouse": "FOLDER"}),
    ("installation", "GET /morag/v1/accounts"),
    ("installation", "POST /morag/v1/accounts", {"name": "new", "kind": "user"}),
    ("installation", "PATCH /morag/v1/accounts/spare", {"is_admin": True}),
    ("installation", "DELETE /morag/v1/accounts/spare"),
    ("installation", "PUT /morag/v1/accounts/spare/password", {"password": "another password"}),
    ("installation", "POST /morag/v1/accounts/spare/sign-in-link"),
    ("installation", "GET /morag/v1/groups"),
    ("installation", "POST /morag/v1/groups", {"name": "new"}),
    ("installation", "PATCH /morag/v1/groups/staff", {"add": ["spare"]}),
    ("installation", "DELETE /morag/v1/groups/staff"),
    ("installation", "GET /morag/v1/audit"),
    ("installation", "GET /morag/v1/audit/export"),
    ("admin", "GET /morag/v1/audit?repo=default"),
    ("admin", "GET /morag/v1/audit/export?repo=default"),
    ("reader", f"GET {R}"),
    ("reader", f"GET {R}/identity"),
    ("reader", f"GET {R}/refs?distance=true"),
    ("writer", f"POST {R}/refs", {"name": "new", "kind": "branch"}),
    ("maintainer", f"POST {R}/refs", {"name": "new", "kind": "tag"}),
    ("maintainer", f"POST {R}/refs", {"name": "release/2", "kind": "branch"}),
    ("reader", f"GET {R}/refs/dev"),
    ("reader", f"GET {R}/refs/release/1"),
    ("writer", f"DELETE {R}/refs/dev"),
    ("writer", f"DELETE {R}/refs/etl/x"),
    ("maintainer", f"DELETE {R}/refs/v1?kind=tag"),
    ("reader", f"GET {R}/reflog?ref=main"),
    ("reader", f"GET {R}/log"),
    ("reader", f"GET {R}/graph"),
    ("reader", f"GET {R}/graph?key=a&from=BASE"),
    ("reader", f"GET {R}/commit?ref=main~2"),
    ("reader", f"GET {R}/diff?from=00000000~0&to=dev"),
    ("reader", f"GET {R}/compare?source=dev"),
    ("reader", f"GET {R}/entries"),
    ("reader", f"GET {R}/table?key=a.t"),
    ("reader", f"GET {R}/table/evolution?key=a.t"),
    ("reader", f"GET {R}/table/files?key=a.t"),
    ("reader", f"GET {R}/table/branches?key=a.t&ref=dev"),
    ("reader", f"GET {R}/view?key=a.v"),
    ("reader", f"GET {R}/metadata?key=a.t"),
    ("reader", f"GET {R}/search/entries?text=a"),
    ("reader", f"GET {R}/search/refs?text=a"),
    ("reader", f"GET {R}/deleted-refs"),
    ("reader", f"GET {R}/permissions?ref=dev"),
    (
        "maintainer",
        f"POST {R}/reset",
        {"name": "dev", "kind": "branch", "to": "main", "expected_head": "DEV"},
    ),
    ("writer", f"POST {R}/merge", {"source": "dev", "into": "main"}),
    ("maintainer", f"POST {R}/merge", {"source": "dev", "into": "release/1"}),
    ("writer", f"POST {R}/cherry-pick", {"commit": "dev", "on": "main"}),
    ("writer", f"POST {R}/revert", {"commit": "dev", "on": "dev"}),
    ("maintainer", f"POST {R}/revert", {"commit": "main", "on": "release/1", "reason": "r"}),
    ("reader", f"GET {R}/table-diff?from=main&to=dev&key=a.t&depth=rows"),
    ("reader", f"POST {R}/sql", {"query": "SELECT * FROM a.t"}),
    ("writer", f"POST {R}/sql", {"query": "CREATE BRANCH new"}),
    ("maintainer", f"POST {R}/sql", {"query": "ASSIGN BRANCH dev TO main"}),
    ("reader", f"GET {R}/sql/export?query=SELECT+*+FROM+a.t"),
    ("reader", f"GET {R}/settings"),
    ("admin", f"PATCH {R}/settings", {"table_merge": False}),
    ("writer", f"POST {R}/rollback", {"branch": "dev", "to": "dev~1"}),
    ("maintainer", f"POST {R}/rollback", {"branch": "release/1", "to": "main~1", "reason": "r"}),
    ("admin", f"POST {R}/register", {"entries": []}),
    ("admin", f"POST {R}/import/commits", []),
    ("admin", f"POST {R}/import/refs", {"refs": []}),
    (OWN_TOKENS, f"GET {R}/tokens"),
    ("reader", f"GET {R}/tokens?reaching=main"),
    (OWN_TOKENS, f"POST {R}/tokens", {"name": "new", "grants": ["reader:main"]}),
    ("admin", f"POST {R}/tokens", {"name": "new", "grants": ["reader:main"], "owner": "robot"}),
    ("admin", f"POST {R}/tokens/spare/rotate", {"overlap_seconds": 0}),
    ("admin", f"DELETE {R}/tokens/spare"),
    ("admin", f"GET {R}/rules"),
    ("admin", f"POST {R}/rules", {"subject": "spare", "effect": "allow", "grants": ["reader:*"]}),
    ("admin", f"DELETE {R}/rules/1"),
    ("admin", f"GET {R}/subjects"),
    ("admin", f"GET {R}/matrix"),
    ("reader", f"GET {R}/explain?action=read&key=a.t"),
    ("admin", f"GET {R}/explain?action=read&subject=spare"),
    ("admin", f"GET {R}/protections"),
    ("admin", f"POST {R}/protections", {"branches": "main"}),
    ("admin", f"DELETE {R}/protections?branches=release/*"),
]

ICEBERG = [
    (
        "anyone",
        "POST /iceberg/v1/oauth/tokens",
        "grant_type=client_credentials&client_secret=SPARE",
    ),
    ("reader", "GET /iceberg/v1/config"),
    ("reader", "GET /repos/default/iceberg/dev/v1/config"),
    ("reader", f"GET {N}"),
    ("writer", f"POST {N}", {"namespace": ["new"]}),
    ("reader", f"GET {N}/a"),
    ("reader", f"HEAD {N}/a"),
    ("writer", f"DELETE {N}/empty"),
    ("writer", f"POST {N}/a/properties", {"updates": {"k": "v"}}),
    ("writer", f"POST {N}/a/register", {"name": "new", "metadata-location": "FILE"}),
    ("writer", f"POST {N}/a/register-view", {"name": "new", "metadata-location": "VIEW"}),
    ("reader", f"GET {N}/a/tables"),
    ("writer", f"POST {N}/a/tables", {"name": "new", "schema": SCHEMA}),
    ("writer", f"POST {N}/a/tables", {"name": "new", "schema": SCHEMA, "stage-create": True}),
    ("reader", f"GET {N}/a/tables/t"),
    ("reader", f"HEAD {N}/a/tables/t"),
    ("writer", f"POST {N}/a/tables/t", CHANGE),
    ("writer", f"DELETE {N}/a/tables/t"),
    ("reader", f"GET {N}/a/tables/t/credentials"),
    ("reader", f"POST {N}/a/tables/t/metrics", {}),
    ("reader", f"POST {N}/a/tables/t/sign", {"method": "GET", "uri": "DATA", "headers": {}}),
    ("writer", f"POST {N}/a/tables/t/sign", {"method": "PUT", "uri": "DATA.new", "headers": {}}),
    ("writer", f"POST {N}/a/tables/t/unregister"),
    ("reader", f"GET {N}/a/views"),
    ("writer", f"POST {N}/a/views", NEW_VIEW),
    ("reader", f"GET {N}/a/views/v"),
    ("reader", f"HEAD {N}/a/views/v"),
    ("writer", f"POST {N}/a/views/v", CHANGE),
    ("writer", f"DELETE {N}/a/views/v"),
    (
        "writer",
        "POST /iceberg/v1/dev/tables/rename",
        {"source": named("t"), "destination": named("u")},
    ),
    (
        "writer",
        "POST /iceberg/v1/dev/views/rename",
        {"source": named("v"), "destination": named("u")},
    ),
    (
        "writer",
        "POST /iceberg/v1/dev/transactions/commit",
        {"table-changes": [{"identifier": named("t"), **CHANGE}]},
    ),
]

NESSIE = [
    ("reader", "GET /api/v2/config"),
    ("reader", "GET /repos/default/api/v2/config"),
    ("reader", "GET /api/v2/config/repository?type=GARBAGE_COLLECTOR"),
    ("admin", "POST /api/v2/config/repository", GC),
    ("reader", "GET /api/v2/trees?fetch=ALL"),
    ("writer", "POST /api/v2/trees?name=new&type=BRANCH", AT_BASE),
    ("reader", "GET /api/v2/trees/dev"),
    ("maintainer", "PUT /api/v2/trees/dev@DEV", AT_BASE),
    ("writer", "DELETE /api/v2/trees/dev@DEV"),
    ("reader", "GET /api/v2/trees/dev/recent-changes"),
    ("reader", "GET /api/v2/trees/dev/entries?content=true"),
    ("reader", "GET /api/v2/trees/dev/history?fetch=ALL"),
    ("reader", "GET /api/v2/trees/main@00000000/diff/dev"),
    ("reader", "GET /api/v2/trees/dev/contents?key=a.t"),
    ("reader", "POST /api/v2/trees/dev/contents", KEYS),
    ("reader", "GET /api/v2/trees/dev/contents/a.t"),
    ("writer", "POST /api/v2/trees/dev@DEV/history/commit", COMMIT),
    ("writer", "POST /api/v2/trees/main@MAIN/history/merge", FROM_DEV),
    ("maintainer", "POST /api/v2/trees/release%2F1@MAIN/history/merge", FROM_DEV),
    ("writer", "POST /api/v2/trees/main@MAIN/history/transplant", PICKS),
    ("reader", "GET /api/v1/config"),
    ("reader", "GET /api/v1/trees?fetch=ALL"),
    ("reader", "GET /api/v1/trees/tree"),
    ("writer", "POST /api/v1/trees/tree?sourceRefName=main", {**AT_BASE, "name": "new"}),
    ("reader", "GET /api/v1/trees/tree/dev"),
    ("reader", "GET /api/v1/trees/tree/dev/entries"),
    ("reader", "GET /api/v1/trees/tree/dev/log?fetch=ALL"),
    ("maintainer", "PUT /api/v1/trees/branch/dev?expectedHash=DEV", AT_BASE),
    ("writer", "DELETE /api/v1/trees/branch/dev?expectedHash=DEV"),
    ("writer", "POST /api/v1/trees/branch/dev/commit?expectedHash=DEV", COMMIT),
    ("writer", "POST /api/v1/trees/branch/main/merge?expectedHash=MAIN", FROM_DEV),
    ("writer", "POST /api/v1/trees/branch/main/transplant?expectedHash=MAIN", PICKS),
    ("reader", "GET /api/v1/contents/a.t"),
    ("reader", "POST /api/v1/contents", KEYS),
    ("reader", "GET /api/v1/diffs/main*00000000...dev"),
    ("reader", "GET /api/v1/namespaces/dev"),
    ("reader", "GET /api/v1/namespaces/namespace/dev/a"),
    ("writer", "PUT /api/v1/namespaces/namespace/dev/new", {"type": "NAMESPACE", **key("new")}),
    ("writer", "POST /api/v1/namespaces/namespace/dev/a", {"propertyUpdates": {"k": "v"}}),
    ("writer", "DELETE /api/v1/namespaces/namespace/dev/empty"),
]

OTHERS = [
    ("anyone", "GET /health/live"),
    ("anyone", "GET /health/ready"),
    ("anyone", "GET /sign-in"),
    ("anyone", "GET /sign-in/oidc"),
    ("anyone", "GET /sign-in/oidc/callback"),
]

# What a page needs, in a browser.
PAGES = {
    "/": "reader",
    "/catalog": "reader",
    "/table?key=a.t": "reader",
    "/table?key=a.t&tab=branches&ref=dev": "reader",
    "/view?key=a.v": "reader",
    "/connect": "reader",
    "/branches?show=deleted": "reader",
    "/table-diff?from=main&to=dev&key=a.t": "reader",
    "/sql": "reader",
    "/branches": "reader",
    "/branch?name=dev": "reader",
    "/compare?source=dev": "reader",
    "/commit?ref=main~2": "reader",
    "/tokens": OWN_TOKENS,
    "/rules": "admin",
    "/explain": "reader",
    "/audit": "admin",
    "/people": "installation",
    "/repositories": "signed in",
    "/account": "signed in",
}

ROUTES = [(*row, None)[:3] for row in MORAG + ICEBERG + NESSIE + OTHERS]
