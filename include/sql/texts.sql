-- name: text_hashes
SELECT text_hash FROM texts WHERE corpus_id = %(corpus)s ORDER BY text_hash;

-- name: add_text_file
INSERT INTO text_files (corpus_id, path) VALUES (%(corpus)s, %(path)s) RETURNING id;

-- name: move_text_files
-- Files that have been merged keep their ids and share a path, so that `texts` need not change.
UPDATE text_files SET path = %(path)s WHERE corpus_id = %(corpus)s AND path = ANY(%(old)s::text[]);

-- name: text_paths
SELECT path FROM text_files WHERE corpus_id = %(corpus)s GROUP BY path ORDER BY min(id);

-- name: text_paths_by_id
SELECT DISTINCT path FROM text_files WHERE id = ANY(%(files)s::bigint[]);

-- name: text_files_holding
SELECT DISTINCT path FROM text_files
WHERE id IN (
    SELECT text_file_id FROM texts
    WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[])
);

-- name: delete_texts
DELETE FROM texts WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[]);

-- name: excerpts
SELECT text_hash, excerpt FROM texts
WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[]);
