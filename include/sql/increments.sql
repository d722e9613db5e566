-- name: increments
-- An increment is open until it has been checked `hours` after the next one began, however long
-- the ingests pause. So the last is always open, and a stray high value hides no later row.
SELECT
    number, lag(up_to) OVER (ORDER BY number) AS after, up_to,
    followed_at IS NULL OR checked_at <= followed_at + %(hours)s * interval '1 hour' AS is_open
FROM increments
WHERE (corpus_id, source, relation, growing_column)
    = (%(corpus)s, %(source)s, %(relation)s, %(growing_column)s)
ORDER BY number;

-- name: add_increment
UPDATE increments SET followed_at = now()
WHERE followed_at IS NULL AND (corpus_id, source, relation, growing_column)
    = (%(corpus)s, %(source)s, %(relation)s, %(growing_column)s);

INSERT INTO increments (corpus_id, number, source, relation, growing_column, up_to)
SELECT
    %(corpus)s, coalesce(max(number), 0) + 1, %(source)s, %(relation)s, %(growing_column)s, %(up_to)s
FROM increments
WHERE corpus_id = %(corpus)s;

-- name: note_increments_checked
UPDATE increments SET checked_at = now()
WHERE corpus_id = %(corpus)s AND number = ANY(%(numbers)s::integer[]);
