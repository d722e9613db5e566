-- name: has_unanswered
-- Counted, because EXISTS is planned for an early hit, and most days there is none.
SELECT count(*) > 0 FROM live_records r
WHERE corpus_id = %(corpus)s AND label IS NULL
    AND NOT EXISTS (SELECT FROM predictions WHERE corpus_id = r.corpus_id AND text_hash = r.text_hash)
    AND NOT EXISTS (SELECT FROM corrections WHERE corpus_id = r.corpus_id AND text_hash = r.text_hash)
    AND text_hash NOT IN (SELECT text_hash FROM lost_texts WHERE corpus_id = %(corpus)s);

-- name: texts_to_classify
SELECT DISTINCT r.text_hash, t.text_file_id
FROM live_records r
JOIN texts t USING (corpus_id, text_hash)
JOIN ingests i ON i.id = r.ingest_id
LEFT JOIN predictions p ON p.corpus_id = r.corpus_id AND p.text_hash = r.text_hash
WHERE r.corpus_id = %(corpus)s AND r.label IS NULL AND t.text_file_id IS NOT NULL
    AND NOT EXISTS (SELECT FROM corrections WHERE corpus_id = r.corpus_id AND text_hash = r.text_hash)
    AND (
        p.text_hash IS NULL
        OR %(relabel)s AND coalesce(r.date, i.day) >= coalesce(%(since)s::date, '-infinity')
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
    corpus_id, text_hash, batch_id, day, label, confidence, reason, unknown_share, explanation
)
SELECT
    %(corpus)s, text_hash, %(batch)s, dated.day, label, confidence, reason, unknown_share,
    explanation
FROM answers
LEFT JOIN (
    SELECT r.text_hash, max(coalesce(r.date, i.day)) AS day
    FROM live_records r JOIN ingests i ON i.id = r.ingest_id
    WHERE r.corpus_id = %(corpus)s AND r.label IS NULL
        AND r.text_hash IN (SELECT text_hash FROM answers)
    GROUP BY r.text_hash
) dated USING (text_hash)
ORDER BY text_hash
ON CONFLICT (corpus_id, text_hash) DO UPDATE SET
    batch_id = excluded.batch_id, label = excluded.label, confidence = excluded.confidence,
    reason = excluded.reason, unknown_share = excluded.unknown_share,
    explanation = excluded.explanation;

ANALYZE (SKIP_LOCKED) predictions (corpus_id, text_hash, confidence);
