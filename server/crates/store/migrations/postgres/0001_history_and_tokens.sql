-- Times are microseconds since the Unix epoch. Hashes are 32 bytes of SHA-256.

CREATE TABLE repositories (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name TEXT COLLATE "C" NOT NULL UNIQUE,
    default_branch TEXT NOT NULL,
    created_at BIGINT NOT NULL
);

-- Commits and tree nodes. There is no foreign key here or on the reflog,
-- because checking one would lock the repository's row in every commit.
CREATE TABLE objects (
    repository_id BIGINT NOT NULL,
    hash BYTEA NOT NULL,
    body BYTEA NOT NULL,
    PRIMARY KEY (repository_id, hash)
);

CREATE TABLE refs (
    repository_id BIGINT NOT NULL REFERENCES repositories,
    name TEXT COLLATE "C" NOT NULL,
    kind TEXT NOT NULL,
    head BYTEA NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (repository_id, name)
);

CREATE TABLE reflog (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository_id BIGINT NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    kind TEXT NOT NULL,
    action TEXT NOT NULL,
    old_head BYTEA,
    new_head BYTEA,
    actor TEXT NOT NULL,
    moved_at BIGINT NOT NULL
);
CREATE INDEX reflog_by_ref ON reflog (repository_id, name, id);
CREATE INDEX reflog_by_head ON reflog (repository_id, new_head);

CREATE TABLE users (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name TEXT COLLATE "C" NOT NULL UNIQUE,
    is_admin BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE tokens (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    repository_id BIGINT NOT NULL REFERENCES repositories,
    owner_id BIGINT NOT NULL REFERENCES users,
    name TEXT COLLATE "C" NOT NULL,
    secret_hash BYTEA NOT NULL UNIQUE,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT
);
CREATE UNIQUE INDEX unrevoked_token_names ON tokens (repository_id, name) WHERE revoked_at IS NULL;

CREATE TABLE token_grants (
    token_id BIGINT NOT NULL REFERENCES tokens,
    position BIGINT NOT NULL,
    role TEXT NOT NULL,
    ref_pattern TEXT NOT NULL,
    key_pattern TEXT NOT NULL,
    PRIMARY KEY (token_id, position)
);

-- A browser session. With a token, it may do only what the token may.
CREATE TABLE sessions (
    secret_hash BYTEA PRIMARY KEY,
    user_id BIGINT NOT NULL REFERENCES users,
    token_id BIGINT REFERENCES tokens,
    expires_at BIGINT NOT NULL
);

CREATE TABLE sign_in_links (
    user_id BIGINT PRIMARY KEY REFERENCES users,
    secret_hash BYTEA NOT NULL UNIQUE,
    expires_at BIGINT NOT NULL
);
