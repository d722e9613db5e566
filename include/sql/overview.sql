-- name: corpus_summaries
SELECT
    c.name, h.run_id AS champion, h.previous_run_id AS previous, h.since, c.held, r.day,
    r.method, r.training, r.dictionary_words, m.accuracy, m.macro_f1,
    (SELECT status FROM runs WHERE corpus_id = c.id ORDER BY id DESC LIMIT 1) AS last_status
FROM corpora c
LEFT JOIN champions h ON h.corpus_id = c.id
LEFT JOIN runs r ON r.id = h.run_id
LEFT JOIN metrics m ON m.run_id = h.run_id
ORDER BY c.name;

-- name: quality
-- The models that became champion, and each day of a backfill, whatever the gate made of it.
SELECT * FROM (
    SELECT model_version, day, accuracy, macro_f1
    FROM metrics_over_time m
    WHERE corpus = %(name)s AND (
        model_version IN (SELECT run_id FROM reigns WHERE corpus_id = %(corpus)s)
        OR outcome = 'older'
        OR outcome <> 'trial' AND (SELECT backfill IS NOT NULL FROM runs WHERE id = m.model_version)
    )
    ORDER BY day DESC, model_version DESC
    LIMIT %(limit)s
) latest
ORDER BY day, model_version;

-- name: drift
SELECT * FROM (
    SELECT day, texts, mean_confidence, unknown_share, unanswered_share
    FROM drift WHERE corpus = %(name)s ORDER BY day DESC LIMIT %(limit)s
) latest
ORDER BY day;

-- name: class_drift
SELECT day, label, texts FROM class_drift WHERE corpus = %(name)s AND day >= %(since)s;

-- name: drift_sources
SELECT
    b.run_id AS model_version, sum(s.texts)::bigint AS texts, min(b.id) AS first_batch,
    max(b.id) AS last_batch, max(b.classified_at) AS classified_at
FROM drift_sums s
JOIN batches b ON b.id = s.batch_id
WHERE b.corpus_id = %(corpus)s AND s.day >= %(since)s
GROUP BY b.run_id
ORDER BY last_batch DESC;

-- name: last_runs
SELECT
    r.id, r.day, r.status, r.started_at, r.training, r.words_added, r.words_removed,
    m.accuracy, d.outcome, coalesce(d.reason, r.reason) AS reason
FROM runs r
LEFT JOIN metrics m ON m.run_id = r.id
LEFT JOIN LATERAL (
    SELECT outcome, reason FROM decisions
    WHERE run_id = r.id AND outcome <> 'rollback' ORDER BY id DESC LIMIT 1
) d ON true
WHERE r.corpus_id = %(corpus)s
ORDER BY r.id DESC
LIMIT %(limit)s OFFSET %(offset)s;

-- name: holdings
SELECT
    (SELECT count(*) FROM live_records WHERE corpus_id = %(corpus)s) AS records,
    (SELECT max(arrived_at) FROM ingests WHERE corpus_id = %(corpus)s) AS last_arrival;
