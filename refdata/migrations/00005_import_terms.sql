-- Older programs: can run

-- An import's options, and the earlier imports that it is merged with. Null means neither.
ALTER TABLE acuan.imports ADD terms json;
CREATE INDEX imports_rolled_back ON acuan.imports (set_key, updated_at) WHERE status = 'rolled_back';

-- The journal says who took each step of an import.
CREATE INDEX journal_of_imports ON acuan.journal (resource_id) WHERE kind LIKE 'import.%';
