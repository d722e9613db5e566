-- name: runs_to_prune
-- Finished runs past the newest few, and runs that were given up a week ago. A backfill's runs
-- wait until it has been quiet for a day, because an earlier day may yet replay their contests.
WITH ranked AS (
    SELECT
        id, status, backfill, started_at,
        row_number() OVER (PARTITION BY status, trial ORDER BY day DESC, id DESC) AS age
    FROM runs
    WHERE corpus_id = %(corpus)s AND NOT pruned AND status <> 'skipped'
)
SELECT id FROM ranked r
WHERE CASE WHEN status = 'finished' THEN age > %(keep)s ELSE started_at < now() - interval '7 days' END
    AND NOT EXISTS (SELECT FROM champions WHERE r.id IN (run_id, previous_run_id))
    AND NOT EXISTS (
        SELECT FROM runs
        WHERE corpus_id = %(corpus)s AND backfill = r.backfill
            AND started_at > now() - interval '1 day'
    )
ORDER BY id;

-- name: mark_pruned
UPDATE runs SET
    pruned = true,
    status = CASE WHEN status = 'running' THEN 'failed' ELSE status END,
    reason = CASE WHEN status = 'running' THEN 'never finished' ELSE reason END
WHERE id = ANY(%(runs)s::bigint[]);
UPDATE stages SET path = NULL WHERE run_id = ANY(%(runs)s::bigint[]);

-- name: delete_run_rows
DELETE FROM dictionary_words WHERE run_id = ANY(%(runs)s::bigint[]);
DELETE FROM features WHERE run_id = ANY(%(runs)s::bigint[]);
DELETE FROM held_out_predictions WHERE run_id = ANY(%(runs)s::bigint[]);
DELETE FROM suspects WHERE run_id = ANY(%(runs)s::bigint[]);

-- name: unpruned_runs
SELECT r.id, r.status, array_agg(s.path) AS paths
FROM runs r
JOIN stages s ON s.run_id = r.id AND s.path IS NOT NULL
WHERE r.corpus_id = %(corpus)s
GROUP BY r.id
ORDER BY r.id;

-- name: runs_with_reports
SELECT id FROM runs WHERE corpus_id = %(corpus)s AND NOT pruned;

-- name: wait_for_run
-- A stage that is committing holds its run's row.
SELECT FROM runs WHERE id = %(run)s FOR SHARE;

-- name: has_stage_path
SELECT EXISTS (SELECT FROM stages WHERE run_id = %(run)s AND path = %(path)s);

-- name: stop_unfinished_runs
UPDATE runs SET status = 'skipped', reason = %(reason)s, finished_at = now()
WHERE corpus_id = %(corpus)s AND status IN ('running', 'failed')
RETURNING id;

-- name: retire_versions
-- With no fingerprint, a retraining from the same inputs is not skipped as unchanged.
UPDATE runs SET fingerprint = '' WHERE id = ANY(%(runs)s::bigint[]);

-- name: stored_versions
SELECT id FROM runs
WHERE corpus_id = %(corpus)s AND status = 'finished' AND NOT pruned
ORDER BY id;

-- name: described_versions
SELECT r.id, r.day, r.method, m.accuracy, m.macro_f1, (
    SELECT outcome FROM decisions
    WHERE run_id = r.id AND outcome <> 'rollback' ORDER BY id DESC LIMIT 1
) AS outcome
FROM runs r
LEFT JOIN metrics m ON m.run_id = r.id
WHERE r.id = ANY(%(versions)s::bigint[])
ORDER BY r.id DESC;

-- name: has_running_runs
SELECT EXISTS (SELECT FROM runs WHERE corpus_id = %(corpus)s AND status = 'running');
