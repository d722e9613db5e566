-- name: add_lake_change
INSERT INTO lake_changes (corpus_id) VALUES (%(corpus)s);

-- name: first_owner_mark
SELECT current_database() AS database, token, 1 AS changes FROM lake_changes
WHERE corpus_id = %(corpus)s
ORDER BY id
LIMIT 1;

-- name: latest_owner_mark
SELECT current_database() AS database, token, count(*) OVER () AS changes FROM lake_changes
WHERE corpus_id = %(corpus)s
ORDER BY id DESC
LIMIT 1;

-- name: knows_owner_mark
-- Changes need not commit in the order of their ids, so the latest token alone is no proof.
SELECT count(*) >= %(changes)s AND bool_or(token = %(token)s) FROM lake_changes
WHERE corpus_id = %(corpus)s;
