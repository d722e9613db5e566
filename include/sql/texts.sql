-- name: stored_texts
SELECT text_hash, text_file_id FROM text_places
WHERE corpus_id = %(corpus)s AND text_file_id IS NOT NULL;

-- name: text_files
SELECT id, path FROM text_files WHERE corpus_id = %(corpus)s;

-- name: add_text_file
INSERT INTO text_files (corpus_id, path, texts) VALUES (%(corpus)s, %(path)s, %(texts)s)
RETURNING id;

-- name: analyze_texts
SET LOCAL default_statistics_target TO DEFAULT;
ANALYZE (SKIP_LOCKED) texts (corpus_id, text_hash, text_file_id), backlog_texts (corpus_id, bucket);

-- name: take_from_backlog
SELECT take_from_backlog(%(corpus)s, %(hashes)s::bigint[], %(excerpts)s::text[]);

-- name: move_text_files
-- Files that have been merged keep their ids and share a path, so that `texts` need not change.
UPDATE text_files SET path = %(path)s WHERE corpus_id = %(corpus)s AND path = ANY(%(old)s::text[]);

-- name: text_folders
SELECT path, sum(texts)::bigint AS texts FROM text_files WHERE corpus_id = %(corpus)s
GROUP BY path
ORDER BY min(id);

-- name: text_paths_by_id
SELECT DISTINCT path FROM text_files WHERE id = ANY(%(files)s::bigint[]);

-- name: text_folders_holding
SELECT f.path, array_agg(t.text_hash) AS hashes
FROM places_of(%(corpus)s, %(hashes)s::bigint[]) t
JOIN text_files f ON f.id = t.text_file_id
GROUP BY f.path
ORDER BY f.path;

-- name: delete_texts
SELECT take_from_backlog(%(corpus)s, %(hashes)s::bigint[], '{}');
WITH deleted AS (
    DELETE FROM texts WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[])
    RETURNING text_file_id
)
UPDATE text_files f SET texts = f.texts - counted.texts
FROM (SELECT text_file_id, count(*) AS texts FROM deleted GROUP BY text_file_id) counted
WHERE counted.text_file_id = f.id;

-- name: excerpts
SELECT text_hash, excerpt FROM texts
WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[]);

-- name: lost_texts
SELECT text_hash, excerpt FROM lost_texts WHERE corpus_id = %(corpus)s ORDER BY text_hash;

-- name: lose_text_folders
SELECT take_from_backlog(%(corpus)s, array_agg(text_hash), '{}') FROM backlog_places
WHERE corpus_id = %(corpus)s AND text_file_id = ANY(ARRAY(
    SELECT id FROM text_files WHERE corpus_id = %(corpus)s AND path = ANY(%(paths)s::text[])
));
WITH gone AS (
    DELETE FROM text_files WHERE corpus_id = %(corpus)s AND path = ANY(%(paths)s::text[]) RETURNING id
)
UPDATE texts SET text_file_id = NULL
WHERE corpus_id = %(corpus)s AND text_file_id IN (SELECT id FROM gone);

-- name: restore_texts
-- A text that was lost from a backlog has had no excerpt.
UPDATE texts SET text_file_id = %(file)s, excerpt = given.excerpt
FROM unnest(%(hashes)s::bigint[], %(excerpts)s::text[]) AS given (text_hash, excerpt)
WHERE corpus_id = %(corpus)s AND texts.text_hash = given.text_hash;

-- name: texts_in_corrections
SELECT text_hash, text FROM corrections WHERE corpus_id = %(corpus)s;

-- name: texts_masked
SELECT texts_masked FROM corpora WHERE id = %(corpus)s;

-- name: set_texts_masked
UPDATE corpora SET texts_masked = %(masked)s WHERE id = %(corpus)s;

-- name: replace_excerpts
UPDATE texts SET excerpt = given.excerpt
FROM unnest(%(hashes)s::bigint[], %(excerpts)s::text[]) AS given (text_hash, excerpt)
WHERE corpus_id = %(corpus)s AND texts.text_hash = given.text_hash;

-- name: replace_texts_in_corrections
UPDATE corrections SET text = given.text
FROM unnest(%(hashes)s::bigint[], %(texts)s::text[]) AS given (text_hash, text)
WHERE corpus_id = %(corpus)s AND corrections.text_hash = given.text_hash;

-- name: drop_word_contexts
-- A context is cut out of its text, perhaps in the middle of a number, so it cannot be masked.
UPDATE dictionary_words SET contexts = (
    SELECT coalesce(jsonb_agg(context), '[]') FROM jsonb_array_elements(contexts) context
    WHERE NOT (
        (context ->> 'text_hash')::bigint = ANY(%(hashes)s::bigint[])
        AND context ->> 'text' ~ '[0-9０-９@＠]'
    )
)
WHERE run_id IN (SELECT id FROM runs WHERE corpus_id = %(corpus)s) AND contexts <> '[]';
