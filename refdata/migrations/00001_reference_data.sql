-- The baseline: what every tenant sees.

CREATE TABLE acuan.value_sets (
    key               text COLLATE "C" PRIMARY KEY,
    id                uuid NOT NULL,
    owner_module      text NOT NULL,
    name              text NOT NULL,
    description       text NOT NULL,
    scope             text NOT NULL,
    override_policy   text NOT NULL,
    validation_schema json,
    default_locale    text NOT NULL,
    time_zone         text NOT NULL,
    version           bigint NOT NULL,
    size              integer NOT NULL,
    created_at        timestamptz NOT NULL,
    updated_at        timestamptz NOT NULL,
    deprecated_at     timestamptz,
    seq               bigint NOT NULL -- of its last journal entry; nodes poll for it
);

-- One row a period. Overlaps, parents, successors and the set are checked under
-- the set's lock: as constraints they would multiply the time of a large import.
-- Labels and metadata are json, not jsonb, which would respell numbers.
CREATE TABLE acuan.codes (
    id             uuid PRIMARY KEY,
    set_key        text COLLATE "C" NOT NULL,
    code           text COLLATE "C" NOT NULL,
    parent         text COLLATE "C",
    labels         json NOT NULL,
    sort_order     integer NOT NULL,
    metadata       json NOT NULL,
    valid_from     timestamptz NOT NULL,
    valid_to       timestamptz,
    deprecated_at  timestamptz,
    version        bigint NOT NULL,
    created_at     timestamptz NOT NULL,
    updated_at     timestamptz NOT NULL,
    import_id      uuid,
    provenance     text NOT NULL,
    successor_id   uuid,
    successor_code text COLLATE "C"
);
CREATE INDEX codes_by_code ON acuan.codes (set_key, code);

-- A superseded row was the current one from version up to, not including, until_version.
CREATE TABLE acuan.code_history (
    LIKE acuan.codes,
    until_version   bigint NOT NULL,
    lifetime_digits integer GENERATED ALWAYS AS (length((until_version - version)::text)) STORED
);
CREATE INDEX code_history_by_lifetime ON acuan.code_history (set_key, lifetime_digits, until_version, version);
CREATE INDEX code_history_by_start ON acuan.code_history (set_key, code, version);
CREATE INDEX code_history_by_end ON acuan.code_history (set_key, code, until_version);

-- Bulk updates are copied here and moved on in the same transaction, so nobody
-- sees another's rows. Unlike a temporary table it needs no further privilege.
CREATE UNLOGGED TABLE acuan.code_staging (LIKE acuan.codes);

CREATE TABLE acuan.imports (
    id                uuid PRIMARY KEY,
    set_key           text COLLATE "C" NOT NULL REFERENCES acuan.value_sets,
    status            text NOT NULL,
    source_provenance text NOT NULL,
    file              json,
    checksum          text NOT NULL,
    diff              json NOT NULL,
    rejection_reason  text NOT NULL,
    base_version      bigint NOT NULL,
    created_at        timestamptz NOT NULL,
    updated_at        timestamptz NOT NULL,
    payload           bytea NOT NULL -- gzip of the duplicates rule and the entries, as JSON lines
);
ALTER TABLE acuan.imports ALTER payload SET STORAGE EXTERNAL;
CREATE INDEX imports_by_time ON acuan.imports (set_key, created_at, id);

-- Says that some tenant refers to a code, and not which: row-level security
-- hides the tenant rows themselves from a steward's transaction.
CREATE TABLE acuan.code_references (
    set_key text COLLATE "C" NOT NULL,
    code    text COLLATE "C" NOT NULL,
    holder  uuid NOT NULL,               -- the id of the tenant code or selection
    code_id uuid REFERENCES acuan.codes, -- the period, for an override; else any will do
    PRIMARY KEY (set_key, code, holder)
);
CREATE INDEX code_references_by_period ON acuan.code_references (code_id) WHERE code_id IS NOT NULL;

-- Outside row-level security so that nodes can poll it. It holds only counters.
CREATE TABLE acuan.tenant_revisions (
    tenant_id  text COLLATE "C" NOT NULL,
    set_key    text COLLATE "C" NOT NULL,
    revision   bigint NOT NULL,
    size       integer NOT NULL,
    updated_at timestamptz NOT NULL,
    seq        bigint NOT NULL,
    PRIMARY KEY (set_key, tenant_id)
);
CREATE INDEX tenant_revisions_by_seq ON acuan.tenant_revisions (seq);

-- The journal: one entry a mutation, which is both its audit record and its event.
--
-- Transactions commit out of seq order. So each, before it draws its first
-- number, holds a shared advisory lock whose key carries the last number drawn.
-- Every entry up to the lowest such key is then committed or gone for good.

CREATE SEQUENCE acuan.journal_seq;
SELECT setval('acuan.journal_seq', 1);

CREATE FUNCTION acuan.next_journal_seq() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('acuan.journal_held', true) IS DISTINCT FROM 'on' THEN
        PERFORM pg_advisory_xact_lock_shared((x'4163'::bigint << 48) | last_value),
                set_config('acuan.journal_held', 'on', true)
        FROM acuan.journal_seq;
    END IF;
    RETURN nextval('acuan.journal_seq');
END $$;

-- Read the journal in a later statement than this, under READ COMMITTED.
CREATE FUNCTION acuan.journal_watermark(OUT settled bigint, OUT drawn bigint) LANGUAGE plpgsql AS $$
BEGIN
    SELECT last_value INTO drawn FROM acuan.journal_seq;
    SELECT least(drawn, min(((classid::bigint & 65535) << 32) | objid::bigint)) INTO settled
    FROM pg_locks
    WHERE locktype = 'advisory' AND mode = 'ShareLock' AND objsubid = 1 AND classid::bigint >> 16 = x'4163'::bigint
      AND database = (SELECT oid FROM pg_database WHERE datname = current_database());
    -- Stop at a committed number: a crash can take back later ones, which are then drawn again.
    settled := greatest(1, (SELECT max(seq) FROM acuan.journal WHERE seq <= settled),
                           (SELECT max(seq) FROM acuan.tenant_revisions WHERE seq <= settled));
END $$;

CREATE TABLE acuan.journal (
    seq            bigint PRIMARY KEY DEFAULT acuan.next_journal_seq(),
    id             uuid NOT NULL,
    tenant_id      text COLLATE "C" NOT NULL, -- the actor's
    set_key        text COLLATE "C" NOT NULL,
    version        bigint,                    -- null if the entry raised none
    kind           text COLLATE "C" NOT NULL,
    resource_id    uuid NOT NULL,
    codes          text[] COLLATE "C",        -- those it changed; null if they are many
    actor          text COLLATE "C" NOT NULL,
    correlation_id text NOT NULL,
    payload        json NOT NULL,
    before         json,
    after          json,
    at             timestamptz NOT NULL
);
CREATE INDEX journal_by_version ON acuan.journal (set_key, version);
CREATE INDEX journal_by_set ON acuan.journal (set_key, seq);
CREATE INDEX journal_by_actor ON acuan.journal (actor, seq);
CREATE INDEX journal_of_sets ON acuan.journal (set_key, version) WHERE kind LIKE 'value-set.%';

-- Tenants' own rows. Every table from here on is under forced row-level security.

CREATE TABLE acuan.tenant_journal (LIKE acuan.journal INCLUDING DEFAULTS, PRIMARY KEY (tenant_id, seq));
CREATE INDEX tenant_journal_by_set ON acuan.tenant_journal (tenant_id, set_key, version);
CREATE INDEX tenant_journal_by_actor ON acuan.tenant_journal (tenant_id, actor, seq);

CREATE TABLE acuan.tenant_codes (
    id            uuid PRIMARY KEY,
    set_key       text COLLATE "C" NOT NULL,
    code          text COLLATE "C" NOT NULL,
    parent        text COLLATE "C",
    labels        json NOT NULL,
    sort_order    integer NOT NULL,
    metadata      json NOT NULL,
    valid_from    timestamptz NOT NULL,
    valid_to      timestamptz,
    deprecated_at timestamptz,
    version       bigint NOT NULL,
    created_at    timestamptz NOT NULL,
    updated_at    timestamptz NOT NULL,
    base_code_id  uuid,
    tenant_id     text COLLATE "C" NOT NULL
);
CREATE INDEX tenant_codes_by_code ON acuan.tenant_codes (tenant_id, set_key, code);

CREATE TABLE acuan.tenant_code_history (
    LIKE acuan.tenant_codes,
    until_version   bigint NOT NULL,
    lifetime_digits integer GENERATED ALWAYS AS (length((until_version - version)::text)) STORED
);
CREATE INDEX tenant_code_history_by_lifetime ON acuan.tenant_code_history (tenant_id, set_key, lifetime_digits, until_version, version);
CREATE INDEX tenant_code_history_by_start ON acuan.tenant_code_history (tenant_id, set_key, code, version);

-- Rows are only added; the one with the highest version holds.
CREATE TABLE acuan.tenant_selections (
    tenant_id text COLLATE "C" NOT NULL,
    set_key   text COLLATE "C" NOT NULL,
    version   bigint NOT NULL,
    id        uuid NOT NULL,
    codes     text[] COLLATE "C", -- null: every code
    PRIMARY KEY (tenant_id, set_key, version)
);

DO $$
DECLARE
    tenant_table text;
BEGIN
    FOREACH tenant_table IN ARRAY ARRAY['tenant_codes', 'tenant_code_history', 'tenant_selections', 'tenant_journal'] LOOP
        EXECUTE format('ALTER TABLE acuan.%I ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY', tenant_table);
        -- After a transaction that named a tenant the setting is empty, which must be nobody.
        EXECUTE format($sql$CREATE POLICY own_tenant ON acuan.%I
            USING (tenant_id = nullif(current_setting('acuan.tenant_id', true), ''))$sql$, tenant_table);
    END LOOP;
END $$;

-- Names the tenant until the transaction ends. A role that row-level security
-- does not bind steps down to pg_database_owner, which it does bind and which
-- every cluster has; the result is then the role to go back to.
CREATE FUNCTION acuan.enter_tenant(tenant text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    ignored  text := set_config('acuan.tenant_id', tenant, true);
    previous text;
BEGIN
    IF row_security_active('acuan.tenant_codes'::regclass) THEN
        RETURN NULL;
    END IF;
    previous := current_setting('role');
    IF pg_has_role(session_user, 'pg_database_owner', 'MEMBER') THEN
        ignored := set_config('role', 'pg_database_owner', true);
    END IF;
    IF NOT row_security_active('acuan.tenant_codes'::regclass) THEN
        RAISE EXCEPTION 'row-level security does not bind role %: connect as a role without BYPASSRLS', session_user
            USING ERRCODE = 'insufficient_privilege';
    END IF;
    RETURN previous;
END $$;

GRANT USAGE ON SCHEMA acuan TO pg_database_owner;
GRANT SELECT, USAGE ON SEQUENCE acuan.journal_seq TO pg_database_owner;
GRANT SELECT ON acuan.value_sets, acuan.codes, acuan.code_history, acuan.journal TO pg_database_owner;
GRANT SELECT, INSERT, UPDATE, DELETE
    ON acuan.tenant_codes, acuan.tenant_code_history, acuan.tenant_selections, acuan.tenant_journal,
       acuan.tenant_revisions, acuan.code_references
    TO pg_database_owner;
