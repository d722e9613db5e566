-- name: corpus
SELECT id, name, folder, held FROM corpora WHERE name = %(name)s;

-- name: stored_corpora
SELECT id, name, folder, held FROM corpora ORDER BY name;

-- name: has_corpus
-- An id alone could be that of another corpus in another database. A folder's name is random.
SELECT EXISTS (SELECT FROM corpora WHERE id = %(corpus)s AND folder = %(folder)s);

-- name: lock_corpus_name
SELECT pg_advisory_xact_lock(hashtext('textknn name'), hashtext(%(name)s));

-- name: add_corpus
WITH added AS (
    INSERT INTO corpora (name, folder)
    SELECT %(name)s, %(folder)s WHERE NOT EXISTS (SELECT FROM corpora WHERE name = %(name)s)
    RETURNING id
)
INSERT INTO lake_changes (corpus_id) SELECT id FROM added;

-- name: lock_corpus
SELECT pg_advisory_xact_lock(hashtext(%(lock)s), %(corpus)s);

-- name: run_ids
SELECT id FROM runs WHERE corpus_id = %(corpus)s;

-- name: purged_folders
SELECT folder FROM purged_folders WHERE corpus = %(name)s;

-- name: forget_purged_folder
DELETE FROM purged_folders WHERE folder = %(folder)s;

-- name: remove_corpus
INSERT INTO purged_folders (folder, corpus) SELECT folder, name FROM corpora WHERE id = %(corpus)s;
DELETE FROM set_aside WHERE ingest_id IN (SELECT id FROM ingests WHERE corpus_id = %(corpus)s);
DELETE FROM source_files WHERE corpus_id = %(corpus)s;
DELETE FROM predictions WHERE corpus_id = %(corpus)s;
DELETE FROM corrections WHERE corpus_id = %(corpus)s;
DELETE FROM records WHERE corpus_id = %(corpus)s;
DELETE FROM texts WHERE corpus_id = %(corpus)s;
DELETE FROM backlog_texts WHERE corpus_id = %(corpus)s;
DELETE FROM pending_checks WHERE corpus_id = %(corpus)s;
DELETE FROM corpora WHERE id = %(corpus)s;
