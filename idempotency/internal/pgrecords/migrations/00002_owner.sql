-- Older programs: can run

-- A hash of whose data the result holds, so that it can be erased. NULL if an older program wrote it.
ALTER TABLE acuan.idempotency_records ADD COLUMN owner uuid;
