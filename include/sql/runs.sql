-- name: count_visible_texts
-- How many texts `visible_texts` gives with no `last_hash`, and how many labels their records have.
SELECT count(DISTINCT text_hash) AS texts, count(*) FILTER (WHERE labelled) AS labels
FROM (
    SELECT text_hash, label IS NOT NULL AS labelled FROM records
    WHERE corpus_id = %(corpus)s AND day <= %(day)s AND until > %(day)s
    UNION ALL
    SELECT text_hash, true FROM corrections k
    WHERE corpus_id = %(corpus)s AND EXISTS (
        SELECT FROM records
        WHERE corpus_id = k.corpus_id AND text_hash = k.text_hash AND day <= %(day)s
    )
) visible
WHERE text_hash NOT IN (SELECT text_hash FROM lost_texts WHERE corpus_id = %(corpus)s);

-- name: first_visible_hashes
SELECT DISTINCT text_hash FROM records
WHERE corpus_id = %(corpus)s AND day <= %(day)s AND until > %(day)s
    AND text_hash NOT IN (SELECT text_hash FROM lost_texts WHERE corpus_id = %(corpus)s)
ORDER BY text_hash
LIMIT %(limit)s;

-- name: visible_texts
-- Each text that a run for the day sees. A correction overrules the source's labels, and keeps
-- its text in training after the record has moved on. Where a text may have several labels, it has
-- those of all its records. Otherwise records that disagree leave it without one.
-- A first label is a correction that overrules neither the source nor a held-out miss.
-- A text that nobody has labelled is left out if its hash is above `last_hash`.
WITH visible AS NOT MATERIALIZED (
    SELECT text_hash, id, label, source_label FROM named_records
    WHERE corpus_id = %(corpus)s AND day <= %(day)s AND until > %(day)s
), wanted AS MATERIALIZED (
    -- In three parts, so that each can use an index.
    SELECT * FROM visible WHERE source_label IS NOT NULL
    UNION ALL
    SELECT * FROM visible WHERE source_label IS NULL AND text_hash <= %(last_hash)s
    UNION ALL
    SELECT * FROM visible
    WHERE source_label IS NULL AND text_hash > %(last_hash)s
        AND text_hash IN (SELECT text_hash FROM corrections WHERE corpus_id = %(corpus)s)
), sourced AS (
    SELECT
        text_hash, coalesce(min(id) FILTER (WHERE label IS NOT NULL), min(id)) AS id,
        min(label) AS label, coalesce(min(label) <> max(label), false) AS differs,
        label_union(label) FILTER (WHERE %(several)s) AS united
    FROM wanted
    GROUP BY text_hash
), corrected AS (
    SELECT text_hash, k.id, k.label, stored.missed_label
    FROM named_corrections k
    JOIN corrections stored USING (corpus_id, text_hash)
    WHERE corpus_id = %(corpus)s AND EXISTS (
        SELECT FROM records
        WHERE corpus_id = k.corpus_id AND text_hash = k.text_hash AND day <= %(day)s
    )
)
SELECT
    text_hash, coalesce(s.id, k.id),
    CASE
        WHEN k.text_hash IS NOT NULL THEN k.label
        WHEN %(several)s THEN s.united
        WHEN NOT s.differs THEN s.label
    END,
    k.label IS NOT NULL, k.text_hash IS NULL AND s.differs AND NOT %(several)s,
    k.label IS NOT NULL AND k.missed_label IS NULL AND s.text_hash IS NOT NULL AND s.label IS NULL
FROM sourced s
FULL JOIN corrected k USING (text_hash)
WHERE text_hash NOT IN (SELECT text_hash FROM lost_texts WHERE corpus_id = %(corpus)s)
ORDER BY text_hash;

-- name: same_run
-- Airflow gives a day the same key in every backfill, but one never finishes another's run.
SELECT id FROM runs
WHERE corpus_id = %(corpus)s AND key = %(key)s AND day = %(day)s AND trial = %(trial)s
    AND fingerprint = %(fingerprint)s AND status <> 'skipped' AND NOT pruned
    AND (status = 'finished' OR backfill IS NOT DISTINCT FROM %(backfill)s)
    AND id = (SELECT max(id) FROM runs WHERE corpus_id = %(corpus)s AND key = %(key)s);

-- name: unchanged_since
-- The champion, or the judged run on either side of the day, if it was made from the same inputs.
-- A run that a hold or a later day's champion kept out counts only while that would happen again.
WITH judged AS (
    SELECT r.id, r.day
    FROM runs r
    JOIN corpora c ON c.id = r.corpus_id
    LEFT JOIN champions h ON h.corpus_id = c.id
    WHERE c.id = %(corpus)s AND r.status = 'finished' AND NOT r.trial AND NOT EXISTS (
        SELECT FROM decisions
        WHERE run_id = r.id AND CASE outcome
            WHEN 'held' THEN NOT c.held
            WHEN 'older' THEN (%(day)s < h.day) IS NOT TRUE
            -- Its champion has been damaged, and a repair has left none.
            ELSE h.run_id IS NULL AND outcome <> 'guessing'
        END
    )
)
SELECT id, reason FROM runs
WHERE fingerprint = %(fingerprint)s AND data_day <= %(day)s AND id IN (
    (SELECT run_id FROM champions WHERE corpus_id = %(corpus)s),
    (SELECT id FROM judged WHERE day <= %(day)s ORDER BY day DESC, id DESC LIMIT 1),
    (SELECT id FROM judged WHERE day > %(day)s ORDER BY day, id DESC LIMIT 1)
)
ORDER BY id
LIMIT 1;

-- name: replace_runs
-- A DAG run that is cleared leaves no row for a try that never began, and none unfinished.
DELETE FROM runs WHERE corpus_id = %(corpus)s AND key = %(key)s
    AND NOT EXISTS (SELECT FROM stages WHERE run_id = runs.id);
UPDATE runs SET status = 'skipped', reason = 'started again with newer inputs', finished_at = now()
WHERE corpus_id = %(corpus)s AND key = %(key)s AND status IN ('running', 'failed')
RETURNING id;

-- name: add_run
INSERT INTO runs (
    corpus_id, key, backfill, day, data_day, status, reason, trial, forced, method, settings,
    word_decisions, fingerprint, training, held_out, unlabelled, conflicting, first_labels,
    overrides, requested_at, finished_at
)
VALUES (
    %(corpus)s, %(key)s, %(backfill)s, %(day)s,
    (SELECT max(day) FROM records
     WHERE corpus_id = %(corpus)s AND day <= %(day)s AND until > %(day)s),
    CASE WHEN %(reason)s IS NULL THEN 'running' ELSE 'skipped' END, %(reason)s, %(trial)s,
    %(forced)s, %(method)s, %(settings)s, %(word_decisions)s, %(fingerprint)s, %(training)s,
    %(held_out)s, %(unlabelled)s, %(conflicting)s, %(first_labels)s, %(overrides)s,
    %(requested_at)s, CASE WHEN %(reason)s IS NOT NULL THEN now() END
)
RETURNING id;

-- name: run
SELECT
    r.id, c.name AS corpus, r.day, r.backfill, r.status, r.reason, r.trial, r.forced, r.pruned,
    r.settings, r.word_decisions, coalesce(s.paths, '{}') AS paths,
    coalesce(s.results, '{}') AS results
FROM runs r
JOIN corpora c ON c.id = r.corpus_id
CROSS JOIN LATERAL (
    SELECT jsonb_object_agg(stage, path) AS paths, jsonb_object_agg(stage, result) AS results
    FROM stages WHERE run_id = r.id
) s
WHERE r.id = %(run)s;

-- name: run_engine
SELECT settings ->> 'engine' FROM runs WHERE id = %(run)s;

-- name: run_by_key
SELECT id, day, status, reason, training + held_out AS documents, trial, forced, overrides
FROM runs
WHERE corpus_id = %(corpus)s AND key = %(key)s
ORDER BY id DESC
LIMIT 1;

-- name: resume_run
UPDATE runs SET status = 'running', reason = NULL, finished_at = NULL
WHERE id = %(run)s AND status IN ('running', 'failed') AND NOT pruned;

-- name: add_stage
INSERT INTO stages (run_id, stage, path, result) VALUES (%(run)s, %(stage)s, %(path)s, %(result)s)
ON CONFLICT DO NOTHING;

-- name: move_stage
UPDATE stages SET path = %(path)s WHERE run_id = %(run)s AND stage = %(stage)s;

-- name: fail_silent_runs
UPDATE runs r SET status = 'failed', reason = %(reason)s, finished_at = now()
WHERE corpus_id = %(corpus)s AND status = 'running' AND NOT EXISTS (
    SELECT FROM stages WHERE run_id = r.id AND finished_at > now() - %(silence)s
);

-- name: fail_run
UPDATE runs SET late_failure = %(reason)s
WHERE id = (SELECT max(id) FROM runs WHERE corpus_id = %(corpus)s AND key = %(key)s)
    AND status IN ('finished', 'skipped') AND late_failure IS NULL;
UPDATE runs SET status = 'failed', reason = %(reason)s, finished_at = now()
WHERE corpus_id = %(corpus)s AND key = %(key)s AND status = 'running';
-- A failure before `start`, such as a missing export, must show too.
INSERT INTO runs (
    corpus_id, key, day, status, reason, trial, forced, method, settings, word_decisions,
    fingerprint, training, held_out, unlabelled, conflicting, finished_at
)
SELECT
    %(corpus)s, %(key)s, %(day)s, 'failed', %(reason)s, false, false, %(method)s, %(settings)s, '{}',
    '', 0, 0, 0, 0, now()
WHERE NOT EXISTS (SELECT FROM runs WHERE corpus_id = %(corpus)s AND key = %(key)s);

-- name: finish_run
UPDATE stages SET result = %(result)s WHERE run_id = %(run)s AND stage = 'promote';
UPDATE runs SET status = 'finished', reason = %(reason)s, finished_at = clock_timestamp()
WHERE id = %(run)s;

-- name: set_features
UPDATE runs SET features = %(features)s WHERE id = %(run)s;

-- name: set_model
UPDATE runs SET tuned = %(tuned)s, top_features = %(top_features)s WHERE id = %(run)s;

-- name: outdated_reports
SELECT id FROM runs WHERE corpus_id = %(corpus)s AND report_outdated AND NOT pruned ORDER BY id;

-- name: report_written
UPDATE runs SET report_outdated = false WHERE id = %(run)s;
