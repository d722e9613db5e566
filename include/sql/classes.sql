-- name: todays_classes
-- Every class of a live record, a correction, a standing answer or the champion. The champion's
-- are given, since the function that names them would keep the query from running in parallel.
WITH found (label, records, last_day, answers) AS (
    SELECT r.label, count(*), max(coalesce(r.date, i.day)), 0
    FROM named_live_records r
    JOIN ingests i ON i.id = r.ingest_id
    WHERE r.corpus_id = %(corpus)s AND (r.source_label IS NOT NULL OR r.corrected_at IS NOT NULL)
    GROUP BY r.label
    UNION ALL
    SELECT DISTINCT label, 0, NULL::date, 0 FROM named_corrections WHERE corpus_id = %(corpus)s
    UNION ALL
    SELECT label, 0, NULL, sum(texts) FROM class_drift WHERE corpus = %(name)s GROUP BY label
    UNION ALL
    SELECT unnest(%(champions_classes)s::text[]), 0, NULL, 0
)
SELECT
    name, sum(records)::bigint AS records, max(last_day) AS last_day,
    sum(answers)::bigint AS answers
FROM found, unnest(string_to_array(label, chr(31))) name
GROUP BY name
ORDER BY name COLLATE "C";

-- name: champions_classes
SELECT today
FROM champions h
JOIN runs r ON r.id = h.run_id
CROSS JOIN jsonb_object_keys(r.top_features) stored
CROSS JOIN todays_label(r.corpus_id, r.naming, stored) today
WHERE h.corpus_id = %(corpus)s AND today IS NOT NULL;

-- name: class_changes
SELECT
    number, kind, old_names, new_name, undoes, changed_by, changed_at, (
        SELECT number FROM class_changes WHERE corpus_id = c.corpus_id AND undoes = c.number
    ) AS undone_by
FROM class_changes c
WHERE corpus_id = %(corpus)s
ORDER BY number;

-- name: add_class_change
INSERT INTO class_changes (corpus_id, number, kind, old_names, new_name, levels, undoes, changed_by)
SELECT
    %(corpus)s, coalesce(max(number), 0) + 1, %(kind)s, %(old_names)s::text[], %(new_name)s,
    %(levels)s, %(undoes)s, %(by)s
FROM class_changes
WHERE corpus_id = %(corpus)s;

-- name: rename_stored_labels
DELETE FROM renamed_labels WHERE corpus_id = %(corpus)s;
SELECT note_renamed_labels(%(corpus)s, naming, array_agg(label))
FROM (
    SELECT DISTINCT 0 AS naming, label FROM records WHERE corpus_id = %(corpus)s
    UNION SELECT DISTINCT naming, label FROM corrections WHERE corpus_id = %(corpus)s
    UNION SELECT DISTINCT b.naming, s.label FROM drift_sums s
        JOIN batches b ON b.id = s.batch_id WHERE b.corpus_id = %(corpus)s
    -- Drift leaves out an answer that has no day.
    UNION SELECT DISTINCT b.naming, p.label FROM predictions p
        JOIN batches b ON b.id = p.batch_id WHERE p.corpus_id = %(corpus)s AND p.day IS NULL
    UNION SELECT DISTINCT b.naming, e.label FROM earlier_answers e
        JOIN batches b ON b.id = e.batch_id WHERE e.corpus_id = %(corpus)s
) stored
WHERE label IS NOT NULL
GROUP BY naming;
ANALYZE (SKIP_LOCKED) renamed_labels;

-- name: stored_under_change
SELECT
    (
        SELECT count(*) FROM named_corrections n
        JOIN corrections k USING (corpus_id, text_hash)
        WHERE corpus_id = %(corpus)s AND k.naming >= %(number)s AND EXISTS (
            SELECT FROM unnest(string_to_array(n.label, chr(31))) class
            WHERE starts_with(class || ' > ', %(new_name)s::text || ' > ')
        )
    ) AS corrections,
    (
        SELECT r.id FROM champions h JOIN runs r ON r.id = h.run_id
        WHERE h.corpus_id = %(corpus)s AND r.naming >= %(number)s
    ) AS champion;

-- name: class_arrivals
SELECT day, class AS name, sum(records)::bigint AS records
FROM (
    SELECT day, label, count(*) AS records FROM named_records
    WHERE corpus_id = %(corpus)s AND day <= %(day)s AND until > %(day)s AND source_label IS NOT NULL
    GROUP BY day, label
) labels, unnest(string_to_array(label, chr(31))) class
GROUP BY day, class;

-- name: class_samples
-- The order of hashes is as good as random, and the same each time. A class's texts past its
-- `last_hashes` are not worth sorting.
SELECT name, array_agg(text_hash ORDER BY text_hash) AS hashes
FROM (
    SELECT name, text_hash, row_number() OVER (PARTITION BY name ORDER BY text_hash) AS place
    FROM (
        SELECT DISTINCT unnest(string_to_array(label, chr(31))) AS name, text_hash
        FROM named_records
        LEFT JOIN unnest(%(names)s::text[], %(last_hashes)s::bigint[]) bounds (label, last_hash)
            USING (label)
        WHERE corpus_id = %(corpus)s AND day <= %(day)s AND until > %(day)s
            AND source_label IS NOT NULL AND (last_hash IS NULL OR text_hash <= last_hash)
    ) members
) ranked
WHERE place <= %(size)s
GROUP BY name;
