-- Older programs: can run

-- A hash of whose data the result holds, so that it can be erased. NULL if an older program wrote it.
ALTER TABLE acuan.idempotency_records ADD COLUMN owner uuid;

-- Claims a key for the calling transaction, or tells what holds it. The state is 0 for in
-- flight, 1 for acquired, 2 for completed and 3 for a conflict. The key's lock is made of
-- high and low; request is part of the fingerprint.
--
-- It is a function so that any driver can claim in one round trip: each read needs a
-- snapshot of its own, which has whatever the lock's last holder committed.
CREATE FUNCTION acuan.idempotency_claim(
    key uuid, wanted uuid, high int4, low int4, request int4,
    OUT state int4, OUT stored bytea, OUT micros_left int8
) LANGUAGE plpgsql AS $$
DECLARE
    locked boolean := pg_try_advisory_xact_lock(high::int8 << 32 | (low::int8 & 4294967295));
    recorded uuid;
BEGIN
    state := 0;
    IF locked THEN
        -- Nobody waits for this second lock. It shows other nodes which request holds the key.
        locked := pg_try_advisory_xact_lock_shared(high, request);
    ELSIF EXISTS (
        -- pg_locks shows a lock's key as two unsigned halves; objsubid tells the two kinds of key apart.
        SELECT FROM pg_locks
        WHERE locktype = 'advisory' AND granted AND classid::int4 = high
            AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        GROUP BY pid
        HAVING bool_or(objsubid = 1 AND objid::int4 = low) AND bool_or(objsubid = 2 AND objid::int4 <> request)
    ) THEN
        state := 3;
    END IF;

    -- A record decides, even if the lock's holder is another request on its way to a refusal.
    SELECT fingerprint, result, extract(epoch FROM expires_at - clock_timestamp()) * 1000000
    INTO recorded, stored, micros_left
    FROM acuan.idempotency_records WHERE id = key;
    IF micros_left > 0 AND recorded = wanted THEN
        state := 2;
        RETURN;
    END IF;
    stored := NULL;
    IF micros_left > 0 THEN
        state := 3;
    ELSIF locked THEN
        IF FOUND THEN
            DELETE FROM acuan.idempotency_records WHERE id = key;
        END IF;
        state := 1;
    END IF;
END
$$;

-- It runs with its caller's rights, so the grants on the table still decide.
GRANT EXECUTE ON FUNCTION acuan.idempotency_claim TO PUBLIC;
