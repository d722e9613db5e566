-- name: champion
SELECT run_id, previous_run_id FROM champions WHERE corpus_id = %(corpus)s;

-- name: last_time_as_champion
SELECT run_id, previous_run_id FROM reigns WHERE run_id = %(run)s ORDER BY id DESC LIMIT 1;

-- name: last_promoted
SELECT run_id FROM reigns WHERE corpus_id = %(corpus)s ORDER BY id DESC LIMIT 1;

-- name: champion_before
-- The last promotion, leaving out those of later days of the same backfill.
SELECT g.run_id
FROM reigns g
JOIN runs r ON r.id = g.run_id
WHERE g.corpus_id = %(corpus)s AND (g.backfill = %(backfill)s AND r.day > %(day)s) IS NOT TRUE
ORDER BY g.id DESC
LIMIT 1;

-- name: later_days
-- The later days of a backfill that were judged since anything else last set the champion.
SELECT id FROM runs r
WHERE corpus_id = %(corpus)s AND backfill = %(backfill)s AND day > %(day)s
    AND status = 'finished' AND NOT trial AND NOT pruned
    AND NOT EXISTS (
        SELECT FROM reigns
        WHERE corpus_id = r.corpus_id AND backfill IS DISTINCT FROM r.backfill
            AND since > r.finished_at
    )
ORDER BY day, id;

-- name: undo_later_days
-- The promotions that follow the one which `champion_before` finds.
DELETE FROM reigns
WHERE corpus_id = %(corpus)s AND id > (
    SELECT coalesce(max(g.id), 0)
    FROM reigns g
    JOIN runs r ON r.id = g.run_id
    WHERE g.corpus_id = %(corpus)s AND (g.backfill = %(backfill)s AND r.day > %(day)s) IS NOT TRUE
);

-- name: add_promotion
INSERT INTO reigns (corpus_id, run_id, previous_run_id, backfill)
VALUES (%(corpus)s, %(run)s, %(previous)s, %(backfill)s)
RETURNING id;

-- name: hold
UPDATE corpora SET held = %(held)s WHERE id = %(corpus)s AND held <> %(held)s;

-- name: live_version
-- An erasure moves the model to a new folder. No row is given without a champion.
SELECT concat_ws(
    ' ', h.run_id,
    (SELECT path FROM stages WHERE run_id = h.run_id AND stage = 'build'),
    (
        SELECT concat_ws(' ', count(*), sum(extract(epoch FROM corrected_at)))
        FROM corrections WHERE corpus_id = h.corpus_id
    ),
    (SELECT count(*) FROM erasures WHERE corpus_id = h.corpus_id),
    (SELECT count(*) FROM class_changes WHERE corpus_id = h.corpus_id)
)
FROM champions h
WHERE h.corpus_id = %(corpus)s;
