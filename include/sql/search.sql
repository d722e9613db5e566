-- name: newest_records
SELECT day, version, text_hash FROM records
WHERE corpus_id = %(corpus)s AND until = end_of_time() AND day <= %(until)s
ORDER BY day DESC, version / 1024 DESC, version DESC
LIMIT %(limit)s;

-- name: search_records
-- A null parameter leaves its condition out. `few` lists texts, and `sieve` is a Bloom filter of
-- them. That is long, so `last_bits` stands for it in tests for null.
-- At worst this makes one pass over `records` and one over `predictions`.
-- A materialised CTE would keep the passes from running in parallel.
WITH answers AS NOT MATERIALIZED (
    SELECT DISTINCT
        s.batch_id, s.label, CASE WHEN n.label IS NULL THEN s.label COLLATE "C" ELSE n.today END AS today
    FROM batches b
    JOIN drift_sums s ON s.batch_id = b.id
    LEFT JOIN renamed_labels n
        ON n.corpus_id = b.corpus_id AND n.naming = b.naming AND n.label = s.label COLLATE "C"
    WHERE b.corpus_id = %(corpus)s AND s.label IS NOT NULL
)
SELECT r.id, r.text_hash
FROM named_records r
-- The planner drops this join if no condition asks about it.
LEFT JOIN predictions p
    ON p.corpus_id = %(corpus)s AND p.text_hash = r.text_hash AND p.label IS NOT NULL
    -- Without this the planner hashes every answer, even for a few texts.
    AND (%(few)s::bigint[] IS NULL OR p.text_hash = ANY(%(few)s::bigint[]))
    AND CASE
        WHEN %(class)s::text IS NULL THEN
            (p.batch_id, p.label) NOT IN (SELECT batch_id, label FROM answers WHERE today IS NULL)
        ELSE (p.batch_id, p.label) IN (
            SELECT batch_id, label FROM answers WHERE has_class(today, %(class)s, %(levels)s)
        )
    END
WHERE r.corpus_id = %(corpus)s AND r.until = end_of_time()
    AND (%(few)s::bigint[] IS NULL OR r.text_hash = ANY(%(few)s::bigint[]))
    AND (
        %(last_bits)s::bigint IS NULL
        OR get_bit(%(sieve)s::bytea, r.text_hash & %(last_bits)s) = 1
            AND get_bit(%(sieve)s::bytea, (r.text_hash >> 32) & %(last_bits)s) = 1
    )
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
        -- Here a sieve is made of the texts that have no class, which spares the join.
        WHEN %(by)s = 'nobody'
        THEN %(class)s::text IS NULL AND (%(last_bits)s::bigint IS NOT NULL OR p.text_hash IS NULL)
        ELSE coalesce(%(by)s = 'model', true) AND p.text_hash IS NOT NULL
    END)
-- The sum keeps the planner off the index. Walking it to the end costs far more than sorting.
ORDER BY r.day + 0 DESC, r.version DESC
LIMIT %(limit)s;

-- name: texts_without_class
-- Of those that have an answer, or are lost and may never get one.
SELECT text_hash FROM predictions
WHERE corpus_id = %(corpus)s AND (label IS NULL OR (batch_id, label COLLATE "C") IN (
    SELECT b.id, n.label FROM batches b JOIN renamed_labels n USING (corpus_id, naming)
    WHERE corpus_id = %(corpus)s AND n.today IS NULL
))
UNION ALL
SELECT text_hash FROM lost_texts l
WHERE corpus_id = %(corpus)s
    AND NOT EXISTS (SELECT FROM predictions WHERE corpus_id = l.corpus_id AND text_hash = l.text_hash);

-- name: allow_nested_loops
-- The planner cannot tell how many records a search leaves, and would look up a million one by one.
SET LOCAL enable_nestloop TO %(allowed)s;

-- name: labellers
SELECT DISTINCT corrected_by FROM corrections WHERE corpus_id = %(corpus)s ORDER BY corrected_by;

-- name: all_text_paths
SELECT DISTINCT corpus_id, path FROM text_files;
