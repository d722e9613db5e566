-- name: batch_by_key
SELECT id AS batch, texts, run_id AS model_version FROM batches
WHERE corpus_id = %(corpus)s AND key = %(key)s
ORDER BY id DESC
LIMIT 1;

-- name: create_answers
CREATE %(kind)s TABLE %(answers)s (
    text_hash bigint,
    confidence double precision,
    unknown_share double precision,
    label text,
    confidences double precision[],
    reason text,
    explanation jsonb
) WITH (autovacuum_enabled = false);

-- name: answer_tables
SELECT quote_ident(tablename) FROM pg_tables
WHERE schemaname = 'textknn' AND starts_with(tablename, %(prefix)s);

-- name: drop_answer_table
DROP TABLE %(answers)s;

-- name: add_batch
INSERT INTO batches (corpus_id, run_id, key, texts) VALUES (%(corpus)s, %(run)s, %(key)s, %(texts)s)
RETURNING id AS batch, texts, run_id AS model_version;

-- name: analyze_answers
SET LOCAL default_statistics_target TO 10;
ANALYZE %(answers)s (text_hash), due_texts;
SET LOCAL default_statistics_target TO DEFAULT;

-- name: nth_least_confidence
SELECT confidence FROM %(answers)s ORDER BY confidence OFFSET %(nth)s - 1 LIMIT 1;

-- name: store_first_answers
-- Triggers bring `drift_sums` up to date. With no ON CONFLICT, this takes half as long.
INSERT INTO predictions (
    corpus_id, text_hash, batch_id, day, label, confidence, confidences, reason, unknown_share,
    explanation, is_for_review
)
SELECT DISTINCT ON (text_hash)
    %(corpus)s, text_hash, %(batch)s, day, label, confidence, confidences, reason, unknown_share,
    explanation, (confidence > %(review_up_to)s::float8) IS NOT TRUE
FROM %(answers)s
JOIN due_texts USING (text_hash)
WHERE NOT has_answer
ORDER BY text_hash;

-- name: store_later_answers
-- An answer that replaces another keeps its day. The other may have been dropped meanwhile.
INSERT INTO predictions (
    corpus_id, text_hash, batch_id, day, label, confidence, confidences, reason, unknown_share,
    explanation, is_for_review
)
SELECT DISTINCT ON (text_hash)
    %(corpus)s, text_hash, %(batch)s, day, label, confidence, confidences, reason, unknown_share,
    explanation, (confidence > %(review_up_to)s::float8) IS NOT TRUE
FROM %(answers)s
JOIN due_texts USING (text_hash)
WHERE has_answer
ORDER BY text_hash
ON CONFLICT (corpus_id, text_hash) DO UPDATE SET
    batch_id = excluded.batch_id, label = excluded.label, confidence = excluded.confidence,
    confidences = excluded.confidences, reason = excluded.reason,
    unknown_share = excluded.unknown_share, explanation = excluded.explanation,
    is_for_review = excluded.is_for_review;

-- name: analyze_predictions
ANALYZE (SKIP_LOCKED) predictions;

-- name: texts_answered_with
SELECT text_hash FROM named_predictions p
WHERE corpus_id = %(corpus)s AND p.labels && %(classes)s::text[]
    AND p.batch_id = ANY(%(batches)s::bigint[]);

-- name: batches_since
SELECT id FROM batches WHERE corpus_id = %(corpus)s AND classified_at > %(moment)s;

-- name: drop_answers
DELETE FROM predictions p
WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[])
    AND EXISTS (SELECT FROM unlabelled_records WHERE corpus_id = p.corpus_id AND text_hash = p.text_hash);
