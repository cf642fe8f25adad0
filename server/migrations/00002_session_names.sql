-- Older programs: can run

-- The person's name, for a session that began with an OpenID Connect token.
ALTER TABLE acuan.credentials ADD name text NOT NULL DEFAULT '';
