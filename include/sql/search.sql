-- name: newest_records
SELECT day, version, text_hash FROM records
WHERE corpus_id = %(corpus)s AND until = end_of_time()
ORDER BY day DESC, version DESC
LIMIT %(limit)s;

-- name: search_records
-- A null parameter leaves its condition out. `few` and `many` both list texts: the first are
-- looked up one by one, and the second are hashed. Each IN under an OR or a CASE is hashed once,
-- so the worst case is one pass over `records` and one over `predictions`.
WITH answers_of_class AS (
    SELECT DISTINCT s.batch_id, s.label
    FROM batches b
    JOIN drift_sums s ON s.batch_id = b.id
    LEFT JOIN renamed_labels n
        ON n.corpus_id = b.corpus_id AND n.naming = b.naming AND n.label = s.label COLLATE "C"
    WHERE b.corpus_id = %(corpus)s AND has_class(
        CASE WHEN n.label IS NULL THEN s.label COLLATE "C" ELSE n.today END, %(class)s, %(levels)s
    )
), answered AS NOT MATERIALIZED (
    SELECT text_hash, batch_id, label FROM predictions
    WHERE corpus_id = %(corpus)s AND label IS NOT NULL
        AND (%(few)s::bigint[] IS NULL OR text_hash = ANY(%(few)s::bigint[]))
)
SELECT r.id, r.text_hash
FROM named_records r
WHERE r.corpus_id = %(corpus)s AND r.until = end_of_time()
    AND (%(few)s::bigint[] IS NULL OR r.text_hash = ANY(%(few)s::bigint[]))
    AND (%(many)s::bigint[] IS NULL OR r.text_hash IN (SELECT unnest(%(many)s::bigint[])))
    AND (%(from_day)s::date IS NULL OR (r.day, r.version) >= (%(from_day)s, %(from_version)s))
    AND (%(id)s::text IS NULL OR r.id = %(id)s)
    AND (
        r.date BETWEEN %(since)s AND %(until)s OR r.date IS NULL AND r.ingest_id IN (
            SELECT id FROM ingests
            WHERE corpus_id = %(corpus)s AND day BETWEEN %(since)s AND %(until)s
        )
    )
    AND (%(by)s::text IS NULL AND %(class)s::text IS NULL OR CASE
        WHEN r.text_hash IN (
            SELECT text_hash FROM named_corrections WHERE corpus_id = %(corpus)s AND label IS NOT NULL
        ) THEN coalesce(%(by)s = 'person', true) AND r.text_hash IN (
            SELECT text_hash FROM named_corrections
            WHERE corpus_id = %(corpus)s AND coalesce(corrected_by = %(person)s, true)
                AND (%(class)s::text IS NULL OR has_class(label, %(class)s, %(levels)s))
        )
        -- A correction whose class is retired still overrules the source's label.
        WHEN r.label IS NOT NULL
            AND r.text_hash NOT IN (SELECT text_hash FROM corrections WHERE corpus_id = %(corpus)s)
        THEN coalesce(%(by)s = 'source', true)
            AND (%(class)s::text IS NULL OR has_class(r.label, %(class)s, %(levels)s))
        WHEN %(class)s::text IS NOT NULL
        THEN coalesce(%(by)s = 'model', true) AND r.text_hash IN (
            SELECT text_hash FROM answered WHERE (batch_id, label) IN (TABLE answers_of_class)
        )
        WHEN %(by)s IN ('model', 'nobody') THEN (%(by)s = 'model') = r.text_hash IN (
            SELECT text_hash FROM answered p WHERE NOT EXISTS (
                SELECT FROM batches b JOIN renamed_labels n USING (corpus_id, naming)
                WHERE b.id = p.batch_id AND n.label = p.label COLLATE "C" AND n.today IS NULL
            )
        )
    END)
-- The sum keeps the planner off the index. Walking it to the end costs far more than sorting.
ORDER BY r.day + 0 DESC, r.version DESC
LIMIT %(limit)s OFFSET %(offset)s;

-- name: labellers
SELECT DISTINCT corrected_by FROM corrections WHERE corpus_id = %(corpus)s ORDER BY corrected_by;

-- name: all_text_paths
SELECT DISTINCT corpus_id, path FROM text_files;
