CREATE TABLE acuan.locks (
    namespace  text COLLATE "C" NOT NULL,
    key        text COLLATE "C" NOT NULL,
    token      text COLLATE "C" NOT NULL,
    owner      text NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (namespace, key)
);

-- Unlogged, because waiters remember their tickets and take their places again.
CREATE UNLOGGED TABLE acuan.lock_waiters (
    namespace  text COLLATE "C" NOT NULL,
    key        text COLLATE "C" NOT NULL,
    ticket     bigint NOT NULL,
    token      text COLLATE "C" NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (namespace, key, ticket, token)
);
CREATE INDEX lock_waiters_token ON acuan.lock_waiters (token);

CREATE SEQUENCE acuan.lock_serial;

-- The next serial or ticket. The sequence makes it rise whatever the clock
-- does. Keeping it within a second of the microseconds since 2025 makes it rise
-- past what a lost primary gave out, after a failover or a restore.
CREATE FUNCTION acuan.lock_next_serial() RETURNS bigint LANGUAGE plpgsql AS $fn$
DECLARE
    clock  bigint := extract(epoch FROM clock_timestamp() - timestamptz '2025-01-01 00:00Z') * 1000000;
    result bigint := nextval('acuan.lock_serial');
BEGIN
    IF result < clock - 1000000 THEN
        -- One jump at a time, so that none goes backwards.
        PERFORM pg_advisory_xact_lock(1633907051, 0);
        result := nextval('acuan.lock_serial');
        IF result < clock - 1000000 THEN
            result := setval('acuan.lock_serial', clock);
        END IF;
    END IF;
    RETURN result;
END
$fn$;

-- Makes steps on the same keys run one after another, whether or not the keys
-- have rows, and returns the time at which this one begins. The fixed order
-- rules out deadlock.
CREATE FUNCTION acuan.lock_begin(p_namespace text, p_keys text[]) RETURNS timestamptz LANGUAGE plpgsql AS $fn$
DECLARE
    hash integer;
BEGIN
    -- A crash must not lose a grant whose holder goes on. Any other setting flushes it.
    IF current_setting('synchronous_commit') = 'off' THEN
        SET LOCAL synchronous_commit = on;
    END IF;
    FOR hash IN SELECT hashtext(p_namespace || ':' || k) FROM unnest(p_keys) k ORDER BY 1 LOOP
        PERFORM pg_advisory_xact_lock(1633907052, hash);
    END LOOP;
    RETURN clock_timestamp();
END
$fn$;

-- Time left as a number, since the text of an interval depends on the session's IntervalStyle.
CREATE FUNCTION acuan.lock_micros(p_left interval) RETURNS bigint LANGUAGE sql IMMUTABLE AS $fn$
    SELECT greatest(extract(epoch FROM p_left) * 1000000, 0)::bigint
$fn$;

-- The steps below fix their plans: these tables are nearly empty when they are
-- analysed, yet may hold many rows, live or dead, a moment later.

CREATE FUNCTION acuan.lock_acquire(
    p_namespace text, p_keys text[], p_token text, p_owner text, p_ttl interval, p_wait interval, p_ticket bigint,
    OUT granted bigint, OUT place bigint, OUT blocker text, OUT holder text, OUT remaining bigint
) LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $fn$
DECLARE
    moment timestamptz := acuan.lock_begin(p_namespace, p_keys);
    kept   bigint;
    wanted text;
    held   acuan.locks;
BEGIN
    granted := 0; holder := ''; remaining := 0;
    SELECT ticket INTO kept FROM acuan.lock_waiters WHERE token = p_token LIMIT 1;
    place := coalesce(kept, nullif(p_ticket, 0));

    FOREACH wanted IN ARRAY p_keys LOOP
        SELECT * INTO held FROM acuan.locks WHERE namespace = p_namespace AND key = wanted AND expires_at > moment;
        IF held.token <> p_token THEN
            blocker := wanted; holder := held.owner; remaining := acuan.lock_micros(held.expires_at - moment);
            EXIT;
        ELSIF held.token IS NULL AND blocker IS NULL THEN
            SELECT key INTO blocker FROM acuan.lock_waiters
            WHERE namespace = p_namespace AND key = wanted AND expires_at > moment
              AND (ticket, token) < (coalesce(place, 9223372036854775807), p_token)
            LIMIT 1;
        END IF;
    END LOOP;

    IF blocker IS NULL THEN
        INSERT INTO acuan.locks AS l
        SELECT p_namespace, k, p_token, p_owner, moment + p_ttl FROM unnest(p_keys) k
        ON CONFLICT (namespace, key) DO UPDATE
        SET token = p_token, owner = p_owner, expires_at = greatest(l.expires_at, excluded.expires_at);
        IF kept IS NOT NULL THEN
            DELETE FROM acuan.lock_waiters WHERE token = p_token;
        END IF;
        granted := acuan.lock_next_serial(); place := 0; blocker := '';
    ELSIF p_wait > interval '0' THEN
        place := coalesce(place, acuan.lock_next_serial());
        INSERT INTO acuan.lock_waiters
        SELECT p_namespace, k, place, p_token, moment + p_wait FROM unnest(p_keys) k
        ON CONFLICT (namespace, key, ticket, token) DO UPDATE SET expires_at = excluded.expires_at;
    ELSE
        place := 0;
    END IF;
END
$fn$;

CREATE FUNCTION acuan.lock_extend(p_namespace text, p_keys text[], p_token text, p_ttl interval) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $fn$
DECLARE
    moment timestamptz := acuan.lock_begin(p_namespace, p_keys);
BEGIN
    -- FOR UPDATE keeps the sweep away from rows that run out in this very moment.
    IF cardinality(p_keys) <> (
        SELECT count(*) FROM (
            SELECT FROM acuan.locks
            WHERE namespace = p_namespace AND key = ANY (p_keys) AND token = p_token AND expires_at > moment
            FOR UPDATE) own
    ) THEN
        RETURN false;
    END IF;
    UPDATE acuan.locks SET expires_at = greatest(expires_at, moment + p_ttl)
    WHERE namespace = p_namespace AND key = ANY (p_keys);
    RETURN true;
END
$fn$;

-- The token of a key's first waiter, if the key is free.
CREATE FUNCTION acuan.lock_due(p_namespace text, p_key text, p_moment timestamptz) RETURNS text
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $fn$
BEGIN
    RETURN (
        SELECT token FROM acuan.lock_waiters
        WHERE namespace = p_namespace AND key = p_key AND expires_at > p_moment
          AND NOT EXISTS (SELECT FROM acuan.locks WHERE namespace = p_namespace AND key = p_key AND expires_at > p_moment)
        ORDER BY ticket, token LIMIT 1);
END
$fn$;

CREATE FUNCTION acuan.lock_release(p_namespace text, p_keys text[], p_token text) RETURNS integer
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $fn$
DECLARE
    moment   timestamptz := acuan.lock_begin(p_namespace, p_keys);
    released integer;
    freed    text;
    due      text;
BEGIN
    WITH gone AS (
        DELETE FROM acuan.locks WHERE namespace = p_namespace AND key = ANY (p_keys) AND token = p_token
        RETURNING expires_at
    )
    SELECT count(*) INTO released FROM gone WHERE expires_at > moment;
    DELETE FROM acuan.lock_waiters WHERE token = p_token;

    FOREACH freed IN ARRAY p_keys LOOP
        due := acuan.lock_due(p_namespace, freed, moment);
        IF due IS NOT NULL THEN
            PERFORM pg_notify('acuan_lock_' || left(due, 12), due);
        END IF;
    END LOOP;
    RETURN released;
END
$fn$;
