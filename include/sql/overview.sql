-- name: corpus_summaries
SELECT
    name, coalesce(c.held, false) AS held, h.run_id AS champion, h.previous_run_id AS previous,
    h.since, r.day, r.method, r.dictionary_words, m.accuracy, m.macro_f1,
    -- Where another model was scored, the champion has learnt the held-out texts too.
    r.training + CASE
        WHEN EXISTS (SELECT FROM stages WHERE run_id = r.id AND stage = 'scored') THEN r.held_out
        ELSE 0
    END AS training,
    (SELECT id FROM live_records WHERE corpus_id = c.id ORDER BY id LIMIT 1) IS NOT NULL
        AS has_records
FROM corpora c
FULL JOIN unnest(%(configured)s::text[]) AS configured (name) USING (name)
LEFT JOIN champions h ON h.corpus_id = c.id
LEFT JOIN runs r ON r.id = h.run_id
LEFT JOIN metrics m ON m.run_id = h.run_id
ORDER BY name;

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
    r.id, r.key, r.day, r.status, r.started_at, r.training, r.words_added, r.words_removed,
    m.accuracy, d.outcome, coalesce(d.reason, r.reason) AS reason, r.late_failure,
    r.fingerprint <> '' OR r.training > 0 AS has_begun, r.trial, r.forced, r.overrides,
    NOT EXISTS (SELECT FROM runs WHERE corpus_id = r.corpus_id AND key = r.key AND id > r.id)
        AS is_last_try
FROM runs r
LEFT JOIN metrics m ON m.run_id = r.id
LEFT JOIN LATERAL (
    SELECT outcome, reason FROM decisions
    WHERE run_id = r.id AND outcome <> 'rollback' ORDER BY id DESC LIMIT 1
) d ON true
WHERE r.corpus_id = (SELECT id FROM corpora WHERE name = %(name)s)
ORDER BY r.id DESC
LIMIT %(limit)s OFFSET %(offset)s;

-- name: holdings
WITH corpus AS (SELECT id FROM corpora WHERE name = %(name)s)
SELECT
    (SELECT count(*) FROM live_records WHERE corpus_id = (TABLE corpus)) AS records,
    (SELECT max(arrived_at) FROM ingests WHERE corpus_id = (TABLE corpus)) AS last_arrival;

-- name: labels_waiting_since
-- The champion was up to date when a run last found the inputs that it was made from. After that,
-- new labels show as an ingest that brought some, a correction, or a run that saw another number.
WITH champion AS (
    SELECT r.day, r.training + r.held_out AS documents, (
        SELECT max(started_at) FROM runs
        WHERE corpus_id = r.corpus_id AND fingerprint = r.fingerprint AND day >= r.day
    ) AS up_to_date_at
    FROM champions h
    JOIN runs r ON r.id = h.run_id
    WHERE h.corpus_id = %(corpus)s
)
SELECT least(
    (
        SELECT min(arrived_at) FROM ingests
        WHERE corpus_id = %(corpus)s AND arrived_at > c.up_to_date_at
            AND kept + labelled + relabelled > 0
    ),
    (
        SELECT min(corrected_at) FROM corrections
        WHERE corpus_id = %(corpus)s AND corrected_at > c.up_to_date_at
    ),
    (
        SELECT min(started_at) FROM runs
        WHERE corpus_id = %(corpus)s AND started_at > c.up_to_date_at AND day >= c.day
            AND fingerprint <> '' AND training + held_out <> c.documents
    )
)
FROM champion c;
