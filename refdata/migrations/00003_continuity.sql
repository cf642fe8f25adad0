-- Older programs: can run

-- Each version of a layer is made once.
DROP INDEX acuan.journal_by_version;
CREATE UNIQUE INDEX journal_by_version ON acuan.journal (set_key, version);
DROP INDEX acuan.tenant_journal_by_set;
CREATE UNIQUE INDEX tenant_journal_by_set ON acuan.tenant_journal (tenant_id, set_key, version);

-- One row, which says how far the numbers of versions can be trusted. After writes
-- have been lost their numbers are given out again, so a revision also has a check.
CREATE TABLE acuan.continuity (
    one           boolean PRIMARY KEY DEFAULT true CHECK (one),
    checked_since timestamptz NOT NULL, -- versions written before it keep revisions without a check
    lost_since    timestamptz,          -- versions written after it may have the number of a lost one
    generation    bigint NOT NULL       -- raise it to make every node drop what it holds
);
INSERT INTO acuan.continuity (checked_since, generation) VALUES (clock_timestamp(), 1);
GRANT SELECT ON acuan.continuity TO pg_database_owner;

-- Locks a baseline or, given a tenant, holds the baseline still and locks that tenant's
-- layer. The locks are advisory, because tenants share one and a shared row lock would
-- have them all write to one row. They last until the transaction ends.
--
-- It returns NULL, or after wait_ms the lock that it did not get: 'set' or 'tenant'.
-- The transaction stays usable, and keeps its own lock_timeout.
CREATE FUNCTION acuan.lock_layer(set_key text, tenant text, wait_ms integer) RETURNS text LANGUAGE plpgsql STRICT AS $$
DECLARE
    set_lock    integer := hashtext(set_key);
    tenant_lock integer := hashtext(set_key || ' ' || tenant);
    missing     text := 'set';
    own_timeout text;
BEGIN
    IF tenant = '' THEN
        IF pg_try_advisory_xact_lock(1097037153, set_lock) THEN
            RETURN NULL;
        END IF;
    ELSIF pg_try_advisory_xact_lock_shared(1097037153, set_lock) THEN
        IF pg_try_advisory_xact_lock(1097037154, tenant_lock) THEN
            RETURN NULL;
        END IF;
        missing := 'tenant';
    END IF;
    IF wait_ms = 0 THEN
        RETURN missing;
    END IF;
    own_timeout := current_setting('lock_timeout');
    BEGIN
        PERFORM set_config('lock_timeout', wait_ms::text, true);
        IF tenant = '' THEN
            PERFORM pg_advisory_xact_lock(1097037153, set_lock);
        ELSE
            PERFORM pg_advisory_xact_lock_shared(1097037153, set_lock);
            missing := 'tenant';
            PERFORM pg_advisory_xact_lock(1097037154, tenant_lock);
        END IF;
        PERFORM set_config('lock_timeout', own_timeout, true);
        RETURN NULL;
    EXCEPTION WHEN lock_not_available THEN
        RETURN missing;
    END;
END $$;
