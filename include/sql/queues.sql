-- name: queue_state
-- The token changes with each ingest, withdrawal, batch of answers and change of classes.
WITH current AS (
    SELECT concat_ws(
        ' ',
        (SELECT max(id) FROM ingests WHERE corpus_id = %(corpus)s),
        (SELECT count(*) FROM file_versions WHERE corpus_id = %(corpus)s AND state = 'withdrawn'),
        (SELECT max(id) FROM batches WHERE corpus_id = %(corpus)s),
        (SELECT max(number) FROM class_changes WHERE corpus_id = %(corpus)s)
    ) AS token
)
SELECT
    token, q.drawn_from,
    (SELECT coalesce(max(id), 0) FROM revisions WHERE corpus_id = %(corpus)s) AS revision,
    (SELECT count(*) FROM revisions WHERE corpus_id = %(corpus)s AND id > q.drawn_after)
        AS saves_since_drawn,
    (SELECT count(*) FROM revisions WHERE corpus_id = %(corpus)s AND id > q.ordered_after)
        AS saves_since_ordered
FROM current
LEFT JOIN queues q ON q.corpus_id = %(corpus)s;

-- name: disputed_texts
SELECT text_hash FROM named_records
WHERE corpus_id = %(corpus)s AND until = end_of_time() AND source_label IS NOT NULL
GROUP BY text_hash
HAVING min(label) <> max(label);

-- name: stored_disputed_texts
SELECT disputed FROM queues WHERE corpus_id = %(corpus)s AND drawn_from = %(token)s;

-- name: labelled_texts
-- A text whose records disagree is given one of their labels.
SELECT DISTINCT ON (text_hash) text_hash, label, corrected FROM (
    SELECT text_hash, label, true AS corrected FROM named_corrections WHERE corpus_id = %(corpus)s
    UNION ALL
    SELECT text_hash, label, false FROM named_records
    WHERE corpus_id = %(corpus)s AND until = end_of_time() AND source_label IS NOT NULL
) labels
WHERE label IS NOT NULL
    AND text_hash NOT IN (SELECT text_hash FROM lost_texts WHERE corpus_id = %(corpus)s)
ORDER BY text_hash, corrected DESC, label;

-- name: unlabelled_by_hash
-- The order of hashes is as good as random, and the same each time.
SELECT DISTINCT text_hash FROM unlabelled_records
WHERE corpus_id = %(corpus)s AND text_hash <= %(last_hash)s
    AND text_hash NOT IN (SELECT text_hash FROM lost_texts WHERE corpus_id = %(corpus)s)
ORDER BY text_hash
LIMIT %(limit)s;

-- name: unlabelled_by_confidence
SELECT text_hash FROM predictions p
CROSS JOIN LATERAL (
    SELECT FROM unlabelled_records WHERE corpus_id = p.corpus_id AND text_hash = p.text_hash LIMIT 1
) r
WHERE corpus_id = %(corpus)s AND is_for_review AND confidence IS NOT NULL
    AND text_hash NOT IN (SELECT text_hash FROM lost_texts WHERE corpus_id = %(corpus)s)
ORDER BY confidence, text_hash
LIMIT %(limit)s;

-- name: texts_whole_in_excerpts
SELECT text_hash, excerpt FROM texts
WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[])
    AND length(excerpt) < %(excerpt_characters)s;

-- name: queued_hashes
SELECT text_hash FROM queued_texts WHERE corpus_id = %(corpus)s ORDER BY text_hash;

-- name: texts_to_order
SELECT text_hash, coalesce(q.text, excerpt), p.confidence
FROM texts
LEFT JOIN queue_readings q USING (corpus_id, text_hash)
LEFT JOIN predictions p USING (corpus_id, text_hash)
WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[])
ORDER BY text_hash;

-- name: unread_texts
SELECT text_hash FROM texts t
WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[])
    AND length(excerpt) >= %(excerpt_characters)s
    AND NOT EXISTS (SELECT FROM queue_readings WHERE corpus_id = t.corpus_id AND text_hash = t.text_hash)
ORDER BY text_file_id, text_hash;

-- name: add_queue_readings
-- The lock makes an erasure wait for this, or this for the erasure, so that no copy outlives one.
INSERT INTO queue_readings (corpus_id, text_hash, text)
SELECT t.corpus_id, t.text_hash, given.text
FROM unnest(%(hashes)s::bigint[], %(texts)s::text[]) AS given (text_hash, text)
JOIN texts t ON t.corpus_id = %(corpus)s AND t.text_hash = given.text_hash
FOR KEY SHARE OF t;

-- name: keep_queue_readings
DELETE FROM queue_readings
WHERE corpus_id = %(corpus)s AND text_hash NOT IN (SELECT unnest(%(hashes)s::bigint[]));

-- name: store_queue
-- A text may have been erased while the queue was being ordered.
DELETE FROM queued_texts WHERE corpus_id = %(corpus)s;
INSERT INTO queued_texts (corpus_id, text_hash, place)
SELECT %(corpus)s, text_hash, place
FROM unnest(%(hashes)s::bigint[]) WITH ORDINALITY AS given (text_hash, place)
WHERE EXISTS (SELECT FROM texts WHERE corpus_id = %(corpus)s AND text_hash = given.text_hash);

INSERT INTO queues AS q (corpus_id, drawn_from, disputed, drawn_after, ordered_after)
VALUES (%(corpus)s, %(token)s, %(disputed)s::bigint[], %(revision)s, %(revision)s)
ON CONFLICT (corpus_id) DO UPDATE SET
    drawn_from = excluded.drawn_from, disputed = excluded.disputed,
    ordered_after = excluded.ordered_after, ordered_at = now(),
    drawn_after = CASE WHEN %(drawn)s THEN excluded.drawn_after ELSE q.drawn_after END;
