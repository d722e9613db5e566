-- name: has_unanswered
-- Counted, because EXISTS is planned for an early hit, and most days there is none.
SELECT count(*) > 0 FROM unanswered_texts WHERE corpus_id = %(corpus)s;

-- name: has_outgrown_answers
SELECT EXISTS (
    SELECT FROM outgrown_answers JOIN unlabelled_records USING (corpus_id, text_hash)
    WHERE corpus_id = %(corpus)s
);

-- name: texts_to_classify
SELECT text_hash, text_file_id FROM text_places
WHERE corpus_id = %(corpus)s AND text_file_id IS NOT NULL AND text_hash IN (
    SELECT text_hash FROM unanswered_texts WHERE corpus_id = %(corpus)s
    UNION
    SELECT r.text_hash FROM unlabelled_records r
    JOIN ingests i ON i.id = r.ingest_id
    WHERE %(relabel)s AND r.corpus_id = %(corpus)s
        AND coalesce(r.date, i.day) >= coalesce(%(since)s::date, '-infinity')
);

-- name: batch_by_key
SELECT id AS batch, texts, run_id AS model_version FROM batches
WHERE corpus_id = %(corpus)s AND key = %(key)s
ORDER BY id DESC
LIMIT 1;

-- name: create_answers
CREATE TEMPORARY TABLE answers (
    text_hash bigint,
    label text,
    confidence double precision,
    confidences double precision[],
    reason text,
    unknown_share double precision,
    explanation jsonb
) ON COMMIT DROP;

-- name: add_batch
ANALYZE answers;
INSERT INTO batches (corpus_id, run_id, key, texts)
SELECT %(corpus)s, %(run)s, %(key)s, count(*) FROM answers
RETURNING id AS batch, texts, run_id AS model_version;

-- name: store_answers
-- Triggers bring `drift_sums` up to date. An answer that replaces another keeps its day.
INSERT INTO predictions (
    corpus_id, text_hash, batch_id, day, label, confidence, confidences, reason, unknown_share,
    explanation
)
SELECT
    %(corpus)s, text_hash, %(batch)s, dated.day, label, confidence, confidences, reason, unknown_share,
    explanation
FROM answers
LEFT JOIN (
    SELECT r.text_hash, max(coalesce(r.date, i.day)) AS day
    FROM unlabelled_records r JOIN ingests i ON i.id = r.ingest_id
    WHERE r.corpus_id = %(corpus)s AND r.text_hash IN (SELECT text_hash FROM answers)
    GROUP BY r.text_hash
) dated USING (text_hash)
ORDER BY text_hash
ON CONFLICT (corpus_id, text_hash) DO UPDATE SET
    batch_id = excluded.batch_id, label = excluded.label, confidence = excluded.confidence,
    confidences = excluded.confidences, reason = excluded.reason,
    unknown_share = excluded.unknown_share, explanation = excluded.explanation;

ANALYZE (SKIP_LOCKED) predictions (corpus_id, text_hash, confidence);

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
