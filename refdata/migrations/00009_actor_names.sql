-- Older programs: can run

-- What the actor was called at the time. Null where the sign-in gave no name.
ALTER TABLE acuan.journal ADD actor_name text COLLATE "C";
ALTER TABLE acuan.tenant_journal ADD actor_name text COLLATE "C";
CREATE INDEX journal_by_actor_name ON acuan.journal (actor_name, seq) WHERE actor_name IS NOT NULL;
CREATE INDEX tenant_journal_by_actor_name ON acuan.tenant_journal (tenant_id, actor_name, seq) WHERE actor_name IS NOT NULL;
