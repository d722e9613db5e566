-- name: unsure_predictions
SELECT
    'unsure' AS kind, r.id, p.text_hash,
    (SELECT excerpt FROM texts WHERE corpus_id = %(corpus)s AND text_hash = p.text_hash) AS excerpt,
    p.label, NULL AS suggested, p.confidence
FROM predictions p
CROSS JOIN LATERAL (
    SELECT min(id) AS id FROM live_records
    WHERE corpus_id = p.corpus_id AND text_hash = p.text_hash AND label IS NULL
) r
WHERE p.corpus_id = %(corpus)s AND r.id IS NOT NULL
    AND NOT EXISTS (SELECT FROM corrections WHERE corpus_id = p.corpus_id AND text_hash = p.text_hash)
ORDER BY p.confidence, p.text_hash
LIMIT %(limit)s OFFSET %(offset)s;

-- name: suspect_labels
SELECT
    'suspect' AS kind, r.id, s.text_hash, t.excerpt, s.label, s.suggested, s.score AS confidence
FROM champions h
JOIN suspects s ON s.run_id = h.run_id
JOIN texts t ON t.corpus_id = h.corpus_id AND t.text_hash = s.text_hash
CROSS JOIN LATERAL (
    SELECT min(id) AS id FROM live_records
    WHERE corpus_id = h.corpus_id AND text_hash = s.text_hash AND label = s.label
) r
WHERE h.corpus_id = %(corpus)s AND r.id IS NOT NULL
    AND NOT EXISTS (SELECT FROM corrections WHERE corpus_id = h.corpus_id AND text_hash = s.text_hash)
ORDER BY s.score DESC, s.text_hash
LIMIT %(limit)s OFFSET %(offset)s;

-- name: live_hashes
SELECT id, text_hash FROM live_records WHERE corpus_id = %(corpus)s AND id = ANY(%(ids)s::text[]);

-- name: correct
INSERT INTO corrections (
    corpus_id, text_hash, id, text, label, corrected_by,
    missed_label, missed_predicted, missed_confidence
)
SELECT
    %(corpus)s, given.text_hash,
    (SELECT id FROM records WHERE corpus_id = %(corpus)s AND text_hash = given.text_hash
     ORDER BY until DESC, id LIMIT 1),
    given.text, given.label, %(by)s, miss.label, miss.predicted, miss.confidence
FROM unnest(%(hashes)s::bigint[], %(texts)s::text[], %(labels)s::text[])
    AS given (text_hash, text, label)
LEFT JOIN held_out_predictions miss
    ON miss.run_id = (SELECT run_id FROM champions WHERE corpus_id = %(corpus)s)
    AND miss.text_hash = given.text_hash AND miss.predicted IS DISTINCT FROM miss.label
ON CONFLICT (corpus_id, text_hash) DO UPDATE SET
    label = excluded.label, corrected_by = excluded.corrected_by, corrected_at = now()
WHERE corrections.label <> excluded.label;

-- name: undo_corrections
DELETE FROM corrections WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[]);

-- name: corrected_texts
SELECT text_hash, id, text, label FROM corrections WHERE corpus_id = %(corpus)s ORDER BY text_hash;

-- name: known_labels
SELECT DISTINCT label FROM live_records WHERE corpus_id = %(corpus)s AND label IS NOT NULL
UNION
SELECT label FROM corrections WHERE corpus_id = %(corpus)s;

-- name: classes_on_offer
SELECT jsonb_object_keys(top_features) AS label FROM runs WHERE id = %(run)s
UNION SELECT label FROM class_metrics WHERE run_id = %(run)s
UNION SELECT label COLLATE "default" FROM corrections WHERE corpus_id = %(corpus)s;

-- name: corrections
SELECT k.id, k.text_hash, t.excerpt, k.label, k.corrected_by, k.corrected_at
FROM corrections k
JOIN texts t USING (corpus_id, text_hash)
WHERE k.corpus_id = %(corpus)s
ORDER BY k.corrected_at DESC, k.text_hash
LIMIT %(limit)s OFFSET %(offset)s;
