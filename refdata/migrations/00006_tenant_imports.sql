-- Older programs: can run

-- Tenants' own imports. Here base_version is the tenant's revision.
CREATE TABLE acuan.tenant_imports (
    LIKE acuan.imports INCLUDING STORAGE,
    tenant_id text COLLATE "C" NOT NULL,
    PRIMARY KEY (tenant_id, id)
);
CREATE INDEX tenant_imports_by_time ON acuan.tenant_imports (tenant_id, set_key, created_at, id);
CREATE INDEX tenant_journal_of_imports ON acuan.tenant_journal (tenant_id, resource_id) WHERE kind LIKE 'import.%';
-- A rollback deletes rows, and so leaves a version that only ends some.
CREATE INDEX tenant_code_history_by_end ON acuan.tenant_code_history (tenant_id, set_key, code, until_version);

ALTER TABLE acuan.tenant_imports ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own_tenant ON acuan.tenant_imports USING (tenant_id = nullif(current_setting('acuan.tenant_id', true), ''));
GRANT SELECT, INSERT, UPDATE, DELETE ON acuan.tenant_imports TO pg_database_owner;
