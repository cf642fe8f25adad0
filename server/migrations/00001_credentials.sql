-- One row. Each change to a credential raises the revision and holds this row
-- until it commits, so a node that has read up to a revision has missed nothing.
CREATE TABLE acuan.installation (
    id                  uuid   NOT NULL,
    credential_revision bigint NOT NULL
);
CREATE UNIQUE INDEX installation_is_one_row ON acuan.installation ((true));
ALTER TABLE acuan.installation REPLICA IDENTITY FULL;
INSERT INTO acuan.installation VALUES (gen_random_uuid(), 0);

-- API tokens, and the one-time links and browser sessions that stem from them.
CREATE TABLE acuan.credentials (
    hash       bytea PRIMARY KEY CHECK (length(hash) = 32), -- SHA-256 of the secret
    id         uuid NOT NULL UNIQUE,
    kind       text NOT NULL CHECK (kind IN ('token', 'link', 'session')),
    parent     bytea CHECK (length(parent) = 32),           -- the hash of the token with which it ends
    tenant_id  text NOT NULL CHECK (tenant_id <> ''),
    subject    text NOT NULL,
    role       text NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz,
    revoked_at timestamptz,
    revision   bigint NOT NULL
);
CREATE INDEX credentials_revision ON acuan.credentials (revision);
CREATE INDEX credentials_short_lived ON acuan.credentials (expires_at) WHERE kind <> 'token';
CREATE INDEX credentials_sessions ON acuan.credentials (tenant_id, subject) WHERE kind = 'session';
