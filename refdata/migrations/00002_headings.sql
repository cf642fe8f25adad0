-- Older programs: can run

-- A heading stands in the tree and cannot be used.
ALTER TABLE acuan.codes ADD heading boolean NOT NULL DEFAULT false;
ALTER TABLE acuan.code_staging ADD heading boolean NOT NULL DEFAULT false;

-- A superseded row is copied by position, so until_version has to follow the new column.
ALTER TABLE acuan.code_history DROP lifetime_digits;
ALTER TABLE acuan.code_history RENAME until_version TO moved;
ALTER TABLE acuan.code_history ADD heading boolean NOT NULL DEFAULT false, ADD until_version bigint;
ALTER TABLE acuan.code_history ALTER until_version TYPE bigint USING moved;
ALTER TABLE acuan.code_history
    DROP moved,
    ALTER until_version SET NOT NULL,
    ADD lifetime_digits integer GENERATED ALWAYS AS (length((until_version - version)::text)) STORED;
CREATE INDEX code_history_by_lifetime ON acuan.code_history (set_key, lifetime_digits, until_version, version);
CREATE INDEX code_history_by_end ON acuan.code_history (set_key, code, until_version);
