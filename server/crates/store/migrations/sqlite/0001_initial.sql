-- Times are microseconds since the Unix epoch. Hashes are 32 bytes of SHA-256.

CREATE TABLE repositories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    default_branch TEXT NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

-- Commits and tree nodes.
CREATE TABLE objects (
    repository_id INTEGER NOT NULL,
    hash BLOB NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (repository_id, hash)
) STRICT;

CREATE TABLE refs (
    repository_id INTEGER NOT NULL REFERENCES repositories,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    head BLOB NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (repository_id, name)
) STRICT;

CREATE TABLE reflog (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repository_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    action TEXT NOT NULL,
    old_head BLOB,
    new_head BLOB,
    actor TEXT NOT NULL,
    moved_at INTEGER NOT NULL
) STRICT;
CREATE INDEX reflog_by_ref ON reflog (repository_id, name, id);
CREATE INDEX reflog_by_head ON reflog (repository_id, new_head);
CREATE INDEX reflog_of_handovers ON reflog (repository_id, moved_at) WHERE action <> 'commit';

CREATE TABLE users (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    is_admin INTEGER NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repository_id INTEGER NOT NULL REFERENCES repositories,
    owner_id INTEGER NOT NULL REFERENCES users,
    name TEXT NOT NULL,
    secret_hash BLOB NOT NULL UNIQUE,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    revoked_at INTEGER
) STRICT;
CREATE UNIQUE INDEX unrevoked_token_names ON tokens (repository_id, name) WHERE revoked_at IS NULL;

CREATE TABLE token_grants (
    token_id INTEGER NOT NULL REFERENCES tokens,
    position INTEGER NOT NULL,
    role TEXT NOT NULL,
    ref_pattern TEXT NOT NULL,
    key_pattern TEXT NOT NULL,
    PRIMARY KEY (token_id, position)
) STRICT;

-- A browser session. With a token, it may do only what the token may.
CREATE TABLE sessions (
    secret_hash BLOB PRIMARY KEY,
    user_id INTEGER NOT NULL REFERENCES users,
    token_id INTEGER REFERENCES tokens,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE sign_in_links (
    user_id INTEGER PRIMARY KEY REFERENCES users,
    secret_hash BLOB NOT NULL UNIQUE,
    expires_at INTEGER NOT NULL
) STRICT;

-- The hashes that imported commits had in the catalog that they came from.
CREATE TABLE commit_aliases (
    repository_id INTEGER NOT NULL REFERENCES repositories,
    alias BLOB NOT NULL,
    hash BLOB NOT NULL,
    PRIMARY KEY (repository_id, alias)
) STRICT;

-- The folders in which Morag may read and write for a table.
CREATE TABLE locations (
    location TEXT NOT NULL,
    repository_id INTEGER NOT NULL REFERENCES repositories,
    content_id TEXT NOT NULL,
    PRIMARY KEY (location, repository_id, content_id)
) STRICT;
CREATE INDEX locations_by_content ON locations (repository_id, content_id);

CREATE TABLE settings (
    repository_id INTEGER NOT NULL REFERENCES repositories,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (repository_id, name)
) STRICT;

-- Requests that a client may repeat. The outcome is NULL until it is known.
CREATE TABLE idempotency_keys (
    repository_id INTEGER NOT NULL REFERENCES repositories,
    key_hash BLOB NOT NULL,
    request_hash BLOB NOT NULL,
    outcome BLOB,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (repository_id, key_hash)
) STRICT;
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);
