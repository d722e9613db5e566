-- name: pending_checks
-- `rows` is null if the whole corpus is to be checked.
SELECT
    coalesce(array_agg(id), '{}') AS ids,
    CASE WHEN count(ingest_id) = count(*) THEN (
        SELECT coalesce(sum(read), 0) FROM file_versions
        WHERE state = 'published' AND ingest_id = ANY(array_agg(pending_checks.ingest_id))
    ) END AS rows
FROM pending_checks
WHERE corpus_id = %(corpus)s;

-- name: texts_of_pending_checks
-- Going by ids takes in the records that a file only gives a label.
SELECT DISTINCT r.text_hash
FROM file_versions v
CROSS JOIN LATERAL (SELECT id FROM file_rows WHERE version = v.id OFFSET 0) f
CROSS JOIN LATERAL (
    -- Asked for live records, a planner with no statistics may scan their index for each id.
    SELECT text_hash, until FROM records WHERE corpus_id = v.corpus_id AND id = f.id OFFSET 0
) r
WHERE v.state = 'published' AND r.until = end_of_time()
    AND v.ingest_id IN (SELECT ingest_id FROM pending_checks WHERE id = ANY(%(checks)s::bigint[]));

-- name: clear_pending_checks
DELETE FROM pending_checks WHERE id = ANY(%(checks)s::bigint[]);

-- name: has_due_texts
-- A null `few` stands for all texts. Where none has an answer, the first record settles it.
-- Otherwise they are counted, because EXISTS is planned for an early hit, and there may be none.
SELECT CASE
    WHEN NOT EXISTS (SELECT FROM batches WHERE corpus_id = %(corpus)s)
    THEN EXISTS (SELECT FROM answerable_records WHERE corpus_id = %(corpus)s)
    ELSE (
        SELECT count(*) > 0 FROM answerable_records
        WHERE corpus_id = %(corpus)s AND is_due
            AND (%(few)s::bigint[] IS NULL OR text_hash = ANY(%(few)s::bigint[]))
    )
END;

-- name: texts_without_answer
SELECT text_hash FROM answerable_records
WHERE corpus_id = %(corpus)s AND NOT has_answer
    AND (%(few)s::bigint[] IS NULL OR text_hash = ANY(%(few)s::bigint[]));

-- name: has_outgrown_answers
SELECT EXISTS (
    SELECT FROM outgrown_answers JOIN unlabelled_records USING (corpus_id, text_hash)
    WHERE corpus_id = %(corpus)s
);

-- name: list_due_texts
CREATE TEMPORARY TABLE due_texts ON COMMIT DROP AS
SELECT text_hash, max(day) AS day, bool_or(has_answer) AS has_answer
FROM answerable_records
WHERE corpus_id = %(corpus)s AND (is_due OR %(relabel)s)
    AND (%(few)s::bigint[] IS NULL OR text_hash = ANY(%(few)s::bigint[]))
GROUP BY text_hash
HAVING bool_or(is_due) OR max(day) >= coalesce(%(since)s::date, '-infinity')
ORDER BY text_hash;

-- name: due_hashes
SELECT text_hash FROM due_texts WHERE text_hash BETWEEN %(least)s AND %(greatest)s;

-- name: files_of_due_texts
SELECT DISTINCT text_file_id FROM places_of(%(corpus)s, ARRAY(SELECT text_hash FROM due_texts))
WHERE text_file_id IS NOT NULL;
