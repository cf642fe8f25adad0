-- Older programs: can run

-- The stable surface for reports: one row for each period of a code and each of its
-- locales. A view reads with its owner's rights, so a reporting role needs none on the tables.
CREATE VIEW acuan.code_labels AS
SELECT set_key AS value_set, code, named.locale, named.label, named.description, parent, metadata::jsonb AS metadata,
       valid_from, valid_to, deprecated_at
FROM acuan.codes, json_to_recordset(labels) named (locale text, label text, description text);

-- An override need have no label, and then has one row without a locale. The view repeats
-- the table's policy, because row-level security does not bind an owner that is a superuser.
CREATE VIEW acuan.tenant_code_labels WITH (security_barrier) AS
SELECT set_key AS value_set, code, named.locale, nullif(named.label, '') AS label, named.description, parent,
       metadata::jsonb AS metadata, valid_from, valid_to, deprecated_at
FROM acuan.tenant_codes
LEFT JOIN json_to_recordset(labels) named (locale text, label text, description text) ON true
WHERE tenant_id = nullif(current_setting('acuan.tenant_id', true), '');
