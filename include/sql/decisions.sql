-- name: known_comparison
SELECT comparison FROM decisions
WHERE run_id = %(run)s AND champion_run_id = %(champion)s AND comparison IS NOT NULL
LIMIT 1;

-- name: log_decision
-- A replay that ends as before adds no row.
INSERT INTO decisions (
    corpus_id, run_id, champion_run_id, outcome, reason, documents,
    challenger_accuracy, challenger_low, challenger_high,
    champion_accuracy, champion_low, champion_high, comparison, decided_by
)
SELECT
    %(corpus)s, %(run)s, %(champion)s, %(outcome)s, %(reason)s, %(documents)s,
    ours[1], ours[2], ours[3], theirs[1], theirs[2], theirs[3], %(comparison)s, 'gate'
FROM (SELECT %(ours)s::float8[] AS ours, %(theirs)s::float8[] AS theirs) scores
WHERE NOT EXISTS (
    SELECT FROM decisions
    WHERE id = (SELECT max(id) FROM decisions WHERE run_id = %(run)s)
        AND champion_run_id IS NOT DISTINCT FROM %(champion)s AND outcome = %(outcome)s
);
UPDATE runs SET reason = %(reason)s WHERE id = %(run)s;

-- name: log_rollback
INSERT INTO decisions (corpus_id, run_id, champion_run_id, outcome, reason, decided_by)
VALUES (%(corpus)s, %(run)s, %(champion)s, 'rollback', %(reason)s, %(by)s);

-- name: log_resumption
INSERT INTO resumptions (corpus_id, run_id, reason, resumed_by)
SELECT corpus_id, run_id, %(reason)s, %(by)s FROM reigns
WHERE corpus_id = %(corpus)s
ORDER BY id DESC
LIMIT 1;

-- name: rolled_back_during
SELECT EXISTS (
    SELECT FROM runs r
    JOIN decisions d ON d.corpus_id = r.corpus_id AND d.outcome = 'rollback'
    WHERE r.id = %(run)s AND d.decided_at > coalesce(r.requested_at, r.started_at)
);

-- name: decisions
SELECT
    run_id, outcome, reason, challenger_accuracy, challenger_low, challenger_high,
    champion_accuracy, champion_low, champion_high, decided_by, decided_at
FROM decisions
WHERE corpus_id = %(corpus)s
UNION ALL
SELECT run_id, 'resumed', reason, NULL, NULL, NULL, NULL, NULL, NULL, resumed_by, resumed_at
FROM resumptions
WHERE corpus_id = %(corpus)s
ORDER BY decided_at DESC
LIMIT %(limit)s OFFSET %(offset)s;
