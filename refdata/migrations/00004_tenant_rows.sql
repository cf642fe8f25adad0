-- Older programs: can run

-- The defaults describe a row as the first release writes it.
--
-- followed_order: where it equals sort_order, an override has no sort order of its own
--   and that is a copy of the baseline's. It is no boolean, so that an older program
--   which changes sort_order thereby makes it the override's own.
-- whole_labels: an override's label without a description hides the baseline's.
ALTER TABLE acuan.tenant_codes
    ADD heading boolean NOT NULL DEFAULT false,
    ADD provenance text NOT NULL DEFAULT 'manual',
    ADD followed_order integer,
    ADD whole_labels boolean NOT NULL DEFAULT true;

-- A superseded row is copied by position, so until_version has to follow the new columns.
-- The change of type rewrites every row, whatever row-level security hides from a query.
ALTER TABLE acuan.tenant_code_history DROP lifetime_digits;
ALTER TABLE acuan.tenant_code_history RENAME until_version TO moved;
ALTER TABLE acuan.tenant_code_history
    ADD heading boolean NOT NULL DEFAULT false,
    ADD provenance text NOT NULL DEFAULT 'manual',
    ADD followed_order integer,
    ADD whole_labels boolean NOT NULL DEFAULT true,
    ADD until_version bigint;
ALTER TABLE acuan.tenant_code_history ALTER until_version TYPE bigint USING moved;
ALTER TABLE acuan.tenant_code_history
    DROP moved,
    ALTER until_version SET NOT NULL,
    ADD lifetime_digits integer GENERATED ALWAYS AS (length((until_version - version)::text)) STORED;
CREATE INDEX tenant_code_history_by_lifetime ON acuan.tenant_code_history (tenant_id, set_key, lifetime_digits, until_version, version);
