-- name: record_success
INSERT INTO outcomes (corpus_id, kind, succeeded_at)
VALUES (%(corpus)s, %(kind)s, clock_timestamp())
ON CONFLICT (corpus_id, kind) DO UPDATE SET succeeded_at = excluded.succeeded_at;

-- name: record_failure
-- A DAG run reports its failure twice, and the task's reason, which comes first, says more.
INSERT INTO outcomes (corpus_id, kind, failed_at, failed_key, reason)
VALUES (%(corpus)s, %(kind)s, clock_timestamp(), %(key)s, %(reason)s)
ON CONFLICT (corpus_id, kind) DO UPDATE SET
    failed_at = excluded.failed_at, failed_key = excluded.failed_key, reason = excluded.reason
WHERE outcomes.failed_key IS DISTINCT FROM excluded.failed_key
    OR outcomes.succeeded_at > outcomes.failed_at;

-- name: last_outcome
SELECT succeeded_at, failed_at, failed_key, reason FROM outcomes
WHERE corpus_id = %(corpus)s AND kind = %(kind)s;
