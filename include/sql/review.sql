-- name: queued_doubts
SELECT
    CASE WHEN p.confidence IS NULL THEN 'sample' ELSE 'unsure' END AS kind, r.id, q.text_hash,
    nullif(array_to_string(p.labels, chr(31)), '') AS label, p.confidence, p.reason
FROM queued_texts q
CROSS JOIN LATERAL (
    SELECT min(id) AS id FROM unlabelled_records
    WHERE corpus_id = q.corpus_id AND text_hash = q.text_hash
) r
LEFT JOIN LATERAL (
    SELECT * FROM named_predictions WHERE corpus_id = q.corpus_id AND text_hash = q.text_hash LIMIT 1
) p ON true
WHERE q.corpus_id = %(corpus)s AND r.id IS NOT NULL
ORDER BY q.place
LIMIT %(limit)s OFFSET %(offset)s;

-- name: unsure_predictions
SELECT
    CASE WHEN %(answered)s THEN 'unsure' ELSE 'unanswered' END AS kind, r.id, p.text_hash,
    nullif(array_to_string(p.labels, chr(31)), '') AS label, p.confidence, p.reason
FROM (
    SELECT corpus_id, text_hash, confidence, id FROM predictions stored
    CROSS JOIN LATERAL (
        SELECT min(id) AS id FROM unlabelled_records
        WHERE corpus_id = stored.corpus_id AND text_hash = stored.text_hash
    ) unlabelled
    WHERE corpus_id = %(corpus)s AND is_for_review AND (confidence IS NOT NULL) = %(answered)s
        AND id IS NOT NULL
    ORDER BY confidence, text_hash
    LIMIT %(limit)s OFFSET %(offset)s
) r
JOIN named_predictions p USING (corpus_id, text_hash)
ORDER BY r.confidence, r.text_hash;

-- name: suspect_labels
-- A merge ends the doubt between its classes. A text's set may come from several records.
WITH doubted AS MATERIALIZED (
    SELECT
        h.corpus_id, s.text_hash, s.score, todays_label(h.corpus_id, run.naming, s.label) AS label,
        todays_label(h.corpus_id, run.naming, s.suggested) AS suggested
    FROM champions h
    JOIN runs run ON run.id = h.run_id
    JOIN suspects s ON s.run_id = h.run_id
    WHERE h.corpus_id = %(corpus)s
)
SELECT 'suspect' AS kind, r.id, s.text_hash, s.label, s.suggested, s.score AS confidence
FROM doubted s
CROSS JOIN LATERAL (
    SELECT min(id) AS id FROM named_live_records
    WHERE corpus_id = s.corpus_id AND text_hash = s.text_hash AND corrected_at IS NULL
        AND string_to_array(label, chr(31)) <@ string_to_array(s.label COLLATE "C", chr(31))
) r
WHERE r.id IS NOT NULL AND s.label <> s.suggested
ORDER BY s.score DESC, s.text_hash
LIMIT %(limit)s OFFSET %(offset)s;

-- name: conflicting_labels
SELECT 'conflict' AS kind, min(id) AS id, text_hash, array_agg(DISTINCT label) AS disputed
FROM named_records r
WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[])
    AND until = end_of_time() AND label IS NOT NULL
    AND NOT EXISTS (SELECT FROM corrections WHERE corpus_id = r.corpus_id AND text_hash = r.text_hash)
GROUP BY text_hash
ORDER BY count(*) DESC, text_hash
LIMIT %(limit)s OFFSET %(offset)s;

-- name: corrections
-- What a text had before: an earlier correction, or else its source's label, or else an answer.
SELECT
    k.id, k.text_hash, t.excerpt, k.label, k.corrected_by, k.corrected_at,
    v.ids[1] AS revision, earlier.label AS earlier, earlier.origin AS earlier_from
FROM (
    SELECT * FROM named_corrections WHERE corpus_id = %(corpus)s
    ORDER BY corrected_at DESC, text_hash
    LIMIT %(limit)s OFFSET %(offset)s
) k
JOIN texts t USING (corpus_id, text_hash)
CROSS JOIN LATERAL (
    SELECT array_agg(id ORDER BY id DESC) AS ids FROM revisions
    WHERE corpus_id = k.corpus_id AND text_hash = k.text_hash AND undone_at IS NULL
) v
LEFT JOIN LATERAL (
    SELECT * FROM (
        SELECT 1 AS preference, 'correction' AS origin, todays_label(corpus_id, naming, label) AS label
        FROM revisions WHERE id = v.ids[2]
        UNION ALL
        SELECT 2, 'source', label_union(label) FROM named_records
        WHERE corpus_id = k.corpus_id AND text_hash = k.text_hash AND until = end_of_time()
        UNION ALL
        SELECT 3, 'model', nullif(array_to_string(labels, chr(31)), '') COLLATE "C"
        FROM named_predictions WHERE corpus_id = k.corpus_id AND text_hash = k.text_hash
    ) labels
    WHERE label IS NOT NULL
    ORDER BY preference
    LIMIT 1
) earlier ON true
ORDER BY k.corrected_at DESC, k.text_hash;

-- name: count_corrections
SELECT count(*) FROM (SELECT FROM corrections WHERE corpus_id = %(corpus)s LIMIT %(limit)s) counted;

-- name: live_hashes
SELECT id, text_hash FROM live_records WHERE corpus_id = %(corpus)s AND id = ANY(%(ids)s::text[]);

-- name: known_labels
-- Each step leaps through the index to the next label, however many records there are.
WITH RECURSIVE live (label) AS (
    (
        SELECT label FROM live_records WHERE corpus_id = %(corpus)s AND label IS NOT NULL
        ORDER BY hashtextextended(label, 0)
        LIMIT 1
    )
    UNION ALL
    SELECT next.label FROM live
    CROSS JOIN LATERAL (
        SELECT label FROM live_records
        WHERE corpus_id = %(corpus)s AND label IS NOT NULL
            AND hashtextextended(label, 0) > hashtextextended(live.label, 0)
        ORDER BY hashtextextended(label, 0)
        LIMIT 1
    ) next
)
SELECT label FROM live
UNION
SELECT label FROM corrections WHERE corpus_id = %(corpus)s
UNION
SELECT today FROM renamed_labels WHERE corpus_id = %(corpus)s AND today IS NOT NULL
UNION
SELECT unnest(old_names) FROM class_changes WHERE corpus_id = %(corpus)s;

-- name: classes_on_offer
SELECT DISTINCT unnest(string_to_array(label, chr(31))) FROM (
    SELECT todays_label(corpus_id, naming, class) AS label
    FROM runs, LATERAL (
        SELECT jsonb_object_keys(top_features) AS class
        UNION SELECT label FROM class_metrics WHERE run_id = runs.id
    ) of_the_run
    WHERE id = %(run)s
    UNION SELECT label FROM named_corrections WHERE corpus_id = %(corpus)s
    UNION SELECT label FROM named_records
    WHERE %(run)s::bigint IS NULL AND corpus_id = %(corpus)s AND until = end_of_time()
        AND source_label IS NOT NULL
) offered;

-- name: labels_so_far
-- How many texts have each label. Records that disagree give their text none, unless it is a set.
SELECT label, count(*) AS texts FROM (
    SELECT label FROM named_corrections WHERE corpus_id = %(corpus)s
    UNION ALL
    SELECT label_union(label) FROM named_records r
    WHERE corpus_id = %(corpus)s AND until = end_of_time() AND source_label IS NOT NULL
        AND NOT EXISTS (SELECT FROM corrections WHERE corpus_id = r.corpus_id AND text_hash = r.text_hash)
    GROUP BY text_hash
    HAVING %(several)s OR min(label) = max(label)
) labelled
WHERE label IS NOT NULL
GROUP BY label;
