-- Times are microseconds since the Unix epoch. Hashes are 32 bytes of SHA-256.

CREATE TABLE repositories (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    default_branch TEXT NOT NULL,
    -- One on each line: the current one, then those that older tables may lie in.
    warehouses TEXT NOT NULL,
    -- Changes with anything that servers may have cached of who may do what.
    access_version INTEGER NOT NULL,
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
    is_protected INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    -- Empty, or on a line each: when it expires, its holder, and the IDs of the tables that it holds.
    lease TEXT NOT NULL DEFAULT '',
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
CREATE INDEX reflog_of_undos ON reflog (repository_id, moved_at) WHERE action IN ('revert', 'rollback');
CREATE INDEX reflog_of_deletions ON reflog (repository_id, id) WHERE action = 'delete';

CREATE TABLE accounts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    is_admin INTEGER NOT NULL,
    is_disabled INTEGER NOT NULL,
    -- Argon2's PHC string, or empty.
    password_hash TEXT NOT NULL,
    -- A hash of the identity provider's issuer and subject.
    external_id BLOB UNIQUE,
    -- One on each line, as the provider named them at claimed_at.
    claimed_groups TEXT NOT NULL,
    claimed_at INTEGER NOT NULL,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE account_groups (
    name TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE memberships (
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    group_name TEXT NOT NULL REFERENCES account_groups ON DELETE CASCADE,
    PRIMARY KEY (account_id, group_name)
) STRICT;

CREATE TABLE rules (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repository_id INTEGER NOT NULL REFERENCES repositories,
    subject TEXT NOT NULL,
    effect TEXT NOT NULL,
    role TEXT NOT NULL,
    ref_pattern TEXT NOT NULL,
    key_pattern TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    UNIQUE (repository_id, subject, effect, role, ref_pattern, key_pattern)
) STRICT;

CREATE TABLE protections (
    repository_id INTEGER NOT NULL REFERENCES repositories,
    ref_pattern TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (repository_id, ref_pattern)
) STRICT;

CREATE TABLE tokens (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    repository_id INTEGER NOT NULL REFERENCES repositories,
    owner_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    name TEXT NOT NULL,
    secret_hash BLOB NOT NULL UNIQUE,
    old_secret_hash BLOB UNIQUE,
    old_secret_expires_at INTEGER,
    created_at INTEGER NOT NULL,
    expires_at INTEGER,
    revoked_at INTEGER,
    last_used_at INTEGER
) STRICT;
CREATE UNIQUE INDEX unrevoked_token_names ON tokens (repository_id, name) WHERE revoked_at IS NULL;

CREATE TABLE token_grants (
    token_id INTEGER NOT NULL REFERENCES tokens ON DELETE CASCADE,
    position INTEGER NOT NULL,
    role TEXT NOT NULL,
    ref_pattern TEXT NOT NULL,
    key_pattern TEXT NOT NULL,
    PRIMARY KEY (token_id, position)
) STRICT;

-- With a token, a session may do only what the token may.
CREATE TABLE sessions (
    secret_hash BLOB PRIMARY KEY,
    account_id INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
    token_id INTEGER REFERENCES tokens ON DELETE CASCADE,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE sign_in_links (
    account_id INTEGER PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
    secret_hash BLOB NOT NULL UNIQUE,
    expires_at INTEGER NOT NULL
) STRICT;

-- It holds names, not IDs, so that it outlives what it tells of. No repository is ''.
CREATE TABLE audit_log (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    happened_at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    actor TEXT NOT NULL,
    repository TEXT NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL,
    detail TEXT NOT NULL
) STRICT;
CREATE INDEX audit_log_by_repository ON audit_log (repository, id);
CREATE INDEX audit_log_by_kind ON audit_log (kind, id) WHERE kind <> 'ref';
CREATE TRIGGER audit_log_is_never_changed BEFORE UPDATE ON audit_log
    BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;
CREATE TRIGGER audit_log_is_never_cut BEFORE DELETE ON audit_log
    BEGIN SELECT RAISE(ABORT, 'the audit log is append-only'); END;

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
    -- Negated when the repository is deleted, since its files stay.
    repository_id INTEGER NOT NULL,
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
