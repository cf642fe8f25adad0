-- Older programs: can run

-- The owner of a waiter to which a release may hand the lock. Other waiters are only woken.
ALTER TABLE acuan.lock_waiters ADD COLUMN owner text;

-- The next serial or ticket. The sequence makes it rise whatever the clock
-- does. Keeping it within a millisecond of the microseconds since 2025 makes it
-- rise past what a lost primary gave out, however quick the failover or restore.
CREATE OR REPLACE FUNCTION acuan.lock_next_serial() RETURNS bigint LANGUAGE plpgsql AS $fn$
DECLARE
    clock  bigint := extract(epoch FROM clock_timestamp() - timestamptz '2025-01-01 00:00Z') * 1000000;
    result bigint := nextval('acuan.lock_serial');
BEGIN
    IF result >= clock - 1000 THEN
        RETURN result;
    END IF;
    BEGIN
        -- One jump at a time, so that none goes backwards.
        PERFORM pg_advisory_xact_lock(1633907051, 0);
        result := nextval('acuan.lock_serial');
        IF result < clock - 1000 THEN
            result := setval('acuan.lock_serial', clock);
        END IF;
        -- Rolling this block back frees the advisory lock now, so that grants of other keys
        -- do not wait for our commit. A sequence and a variable are never rolled back.
        RAISE SQLSTATE 'AC001';
    EXCEPTION WHEN SQLSTATE 'AC001' THEN
        RETURN result;
    END;
END
$fn$;

-- Older programs leave out the new argument.
DROP FUNCTION acuan.lock_acquire(text, text[], text, text, interval, interval, bigint);
CREATE FUNCTION acuan.lock_acquire(
    p_namespace text, p_keys text[], p_token text, p_owner text, p_ttl interval, p_wait interval, p_ticket bigint,
    p_hand_over boolean DEFAULT false,
    OUT granted bigint, OUT place bigint, OUT blocker text, OUT holder text, OUT remaining bigint
) LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $fn$
DECLARE
    moment timestamptz := acuan.lock_begin(p_namespace, p_keys);
    kept   bigint;
    wanted text;
    held   acuan.locks;
BEGIN
    granted := 0;
    holder := '';
    remaining := 0;
    SELECT ticket INTO kept FROM acuan.lock_waiters WHERE token = p_token LIMIT 1;
    place := coalesce(kept, nullif(p_ticket, 0));

    FOREACH wanted IN ARRAY p_keys LOOP
        SELECT * INTO held FROM acuan.locks WHERE namespace = p_namespace AND key = wanted AND expires_at > moment;
        IF held.token <> p_token THEN
            blocker := wanted;
            holder := held.owner;
            remaining := acuan.lock_micros(held.expires_at - moment);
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
        granted := acuan.lock_next_serial();
        place := 0;
        blocker := '';
    ELSIF p_wait > interval '0' THEN
        -- A place need not outlast a crash, and the key's next step would wait for the flush.
        SET LOCAL synchronous_commit = off;
        place := coalesce(place, acuan.lock_next_serial());
        INSERT INTO acuan.lock_waiters
        SELECT p_namespace, k, place, p_token, moment + p_wait, CASE WHEN p_hand_over THEN p_owner END FROM unnest(p_keys) k
        ON CONFLICT (namespace, key, ticket, token) DO UPDATE SET expires_at = excluded.expires_at;
    ELSE
        place := 0;
    END IF;
END
$fn$;

CREATE OR REPLACE FUNCTION acuan.lock_release(p_namespace text, p_keys text[], p_token text) RETURNS integer
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET plan_cache_mode = force_generic_plan AS $fn$
DECLARE
    moment   timestamptz := acuan.lock_begin(p_namespace, p_keys);
    released integer;
    freed    text;
    due      text;
    message  text;
    place    acuan.lock_waiters;
BEGIN
    WITH gone AS (
        DELETE FROM acuan.locks WHERE namespace = p_namespace AND key = ANY (p_keys) AND token = p_token
        RETURNING expires_at
    )
    SELECT count(*) INTO released FROM gone WHERE expires_at > moment;
    DELETE FROM acuan.lock_waiters WHERE token = p_token;

    FOREACH freed IN ARRAY p_keys LOOP
        due := acuan.lock_due(p_namespace, freed, moment);
        CONTINUE WHEN due IS NULL;
        message := due;
        DELETE FROM acuan.lock_waiters WHERE token = due AND owner IS NOT NULL RETURNING * INTO place;
        IF FOUND THEN
            -- The key becomes the waiter's lock until its place would have lapsed.
            INSERT INTO acuan.locks VALUES (p_namespace, freed, due, place.owner, place.expires_at)
            ON CONFLICT (namespace, key) DO UPDATE SET token = due, owner = place.owner, expires_at = place.expires_at;
            message := due || acuan.lock_next_serial();
        END IF;
        PERFORM pg_notify('acuan_lock_' || left(due, 12), message);
    END LOOP;
    RETURN released;
END
$fn$;
