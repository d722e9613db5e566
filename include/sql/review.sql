-- name: unsure_predictions
SELECT
    'unsure' AS kind, r.id, p.text_hash,
    (SELECT excerpt FROM texts WHERE corpus_id = %(corpus)s AND text_hash = p.text_hash) AS excerpt,
    nullif(array_to_string(p.labels, chr(31)), '') AS label, NULL AS suggested, p.confidence
FROM named_predictions p
CROSS JOIN LATERAL (
    SELECT min(id) AS id FROM unlabelled_records
    WHERE corpus_id = p.corpus_id AND text_hash = p.text_hash
) r
WHERE p.corpus_id = %(corpus)s AND r.id IS NOT NULL
ORDER BY p.stored_confidence, p.text_hash
LIMIT %(limit)s OFFSET %(offset)s;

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
SELECT
    'suspect' AS kind, r.id, s.text_hash, t.excerpt, s.label, s.suggested, s.score AS confidence
FROM doubted s
JOIN texts t USING (corpus_id, text_hash)
CROSS JOIN LATERAL (
    SELECT min(id) AS id FROM named_live_records
    WHERE corpus_id = s.corpus_id AND text_hash = s.text_hash AND corrected_at IS NULL
        AND string_to_array(label, chr(31)) <@ string_to_array(s.label COLLATE "C", chr(31))
) r
WHERE r.id IS NOT NULL AND s.label <> s.suggested
ORDER BY s.score DESC, s.text_hash
LIMIT %(limit)s OFFSET %(offset)s;

-- name: live_hashes
SELECT id, text_hash FROM live_records WHERE corpus_id = %(corpus)s AND id = ANY(%(ids)s::text[]);

-- name: correct
INSERT INTO corrections (
    corpus_id, text_hash, id, text, label, corrected_by,
    missed_label, missed_predicted, missed_confidence, missed_naming
)
SELECT
    %(corpus)s, given.text_hash,
    (SELECT id FROM records WHERE corpus_id = %(corpus)s AND text_hash = given.text_hash
     ORDER BY until DESC, id LIMIT 1),
    given.text, given.label, %(by)s, miss.label, miss.predicted, miss.confidence,
    coalesce((SELECT naming FROM runs WHERE id = miss.run_id), 0)
FROM unnest(%(hashes)s::bigint[], %(texts)s::text[], %(labels)s::text[])
    AS given (text_hash, text, label)
LEFT JOIN held_out_predictions miss
    ON miss.run_id = (SELECT run_id FROM champions WHERE corpus_id = %(corpus)s)
    AND miss.text_hash = given.text_hash AND miss.predicted IS DISTINCT FROM miss.label
ON CONFLICT (corpus_id, text_hash) DO UPDATE SET
    label = excluded.label, corrected_by = excluded.corrected_by, corrected_at = now()
WHERE todays_label(corrections.corpus_id, corrections.naming, corrections.label)
    IS DISTINCT FROM excluded.label;

-- name: undo_corrections
DELETE FROM corrections WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[]);

-- name: corrected_texts
SELECT text_hash, id, text, label FROM named_corrections
WHERE corpus_id = %(corpus)s AND label IS NOT NULL
ORDER BY text_hash;

-- name: known_labels
SELECT DISTINCT label FROM live_records WHERE corpus_id = %(corpus)s AND label IS NOT NULL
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
) offered;

-- name: corrections
SELECT k.id, k.text_hash, t.excerpt, k.label, k.corrected_by, k.corrected_at
FROM named_corrections k
JOIN texts t USING (corpus_id, text_hash)
WHERE k.corpus_id = %(corpus)s
ORDER BY k.corrected_at DESC, k.text_hash
LIMIT %(limit)s OFFSET %(offset)s;
