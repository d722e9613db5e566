-- Deriving some ids' records again, from the files that are published now.

-- name: clear_scope
TRUNCATE scope;

-- name: add_versions_to_scope
INSERT INTO scope
SELECT id FROM file_rows WHERE version = ANY(%(versions)s::bigint[])
EXCEPT TABLE scope;

-- name: versions_of_ingests
SELECT id FROM file_versions WHERE ingest_id = ANY(%(ingests)s::bigint[]) AND state = 'published';

-- name: scope_has_placed_rows
ANALYZE scope;
SELECT EXISTS (
    SELECT FROM file_rows
    WHERE version = ANY(%(versions)s::bigint[]) AND is_place(id, file, "row")
) OR EXISTS (
    SELECT FROM records WHERE corpus_id = %(corpus)s AND NOT own_id AND id IN (TABLE scope)
);

-- name: add_placed_rows_to_scope
-- Placed records depend on one another, since they move between rows and files.
INSERT INTO scope
SELECT r.id FROM file_versions v
CROSS JOIN LATERAL (SELECT * FROM file_rows WHERE version = v.id OFFSET 0) r
WHERE v.corpus_id = %(corpus)s AND is_place(r.id, r.file, r."row")
EXCEPT TABLE scope;
ANALYZE scope;

-- name: take_out_records
CREATE TEMPORARY TABLE former (LIKE records) ON COMMIT DROP;
WITH taken AS (
    DELETE FROM records WHERE corpus_id = %(corpus)s AND id IN (TABLE scope) RETURNING *
)
INSERT INTO former TABLE taken;
ANALYZE former (id, text_hash, until);
DELETE FROM waiting_labels WHERE corpus_id = %(corpus)s AND id IN (TABLE scope);

-- name: ingests_to_replay
SELECT ingest_id AS ingest, coalesce(array_agg(name) FILTER (WHERE state = 'moved'), '{}') AS gone
FROM file_versions
WHERE corpus_id = %(corpus)s AND state IN ('published', 'moved')
GROUP BY ingest_id
ORDER BY ingest_id;

-- name: count_replay
SELECT
    count(*) FILTER (WHERE was.id IS NULL) AS added,
    count(*) FILTER (WHERE now.id IS NULL) AS removed,
    count(*) FILTER (WHERE was.text_hash <> now.text_hash) AS changed,
    count(now.label) FILTER (WHERE was.id IS NOT NULL AND was.label IS NULL) AS labelled,
    count(*) FILTER (WHERE was.label <> now.label) AS relabelled,
    count(was.label) FILTER (WHERE now.id IS NOT NULL AND now.label IS NULL) AS lost_label,
    count(*) FILTER (
        WHERE was.id = now.id AND (was.text_hash, was.label) IS DISTINCT FROM (now.text_hash, now.label)
    ) AS replaced
FROM (SELECT id, text_hash, label FROM former WHERE until = end_of_time()) was
FULL JOIN (
    SELECT id, text_hash, label FROM live_records
    WHERE corpus_id = %(corpus)s AND id IN (TABLE scope)
) now ON now.id = was.id;

-- name: keep_former_records
-- A text that an id no longer has is still in the lake, and erasing the id must find it.
INSERT INTO records (
    corpus_id, id, own_id, text_hash, label, date, day, until, withdrawn, file_version, file, "row",
    ingest_id
)
SELECT DISTINCT ON (id, text_hash)
    corpus_id, id, own_id, text_hash, label, date, day, beginning_of_time(), true, file_version,
    file, "row", ingest_id
FROM former f
WHERE NOT EXISTS (
    SELECT FROM records WHERE corpus_id = f.corpus_id AND id = f.id AND text_hash = f.text_hash
)
ORDER BY id, text_hash, version DESC;

-- name: drop_answers_of_former_records
DELETE FROM predictions p
WHERE corpus_id = %(corpus)s AND text_hash IN (SELECT text_hash FROM former) AND NOT EXISTS (
    SELECT FROM records WHERE corpus_id = p.corpus_id AND text_hash = p.text_hash AND NOT withdrawn
);
DROP TABLE former;
