-- Older programs: can run

-- An object from attribute to target set, or null. An older program neither reads nor checks it.
ALTER TABLE acuan.value_sets ADD links json;
