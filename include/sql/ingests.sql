-- name: add_ingest
INSERT INTO ingests (corpus_id, source, day, files, held)
VALUES (%(corpus)s, %(source)s, %(day)s, %(files)s, %(held)s)
RETURNING id;

-- name: last_arrival
SELECT coalesce((SELECT max(arrived_at) FROM ingests WHERE corpus_id = c.id), c.created_at)
FROM corpora c
WHERE c.id = %(corpus)s;

-- name: last_ingest
SELECT
    files, held, read, kept, duplicate, conflicting, unlabelled, label_rows, set_aside,
    added, changed, labelled, lost_label, relabelled, removed, replaced, waiting_labels
FROM ingests
WHERE corpus_id = %(corpus)s
ORDER BY id DESC
LIMIT 1;

-- name: close_ingest
-- Puts each row of `incoming` in one count, now that the records have changed.
INSERT INTO set_aside (ingest_id, file, "row", reason)
SELECT %(ingest)s, file, "row", problem FROM incoming WHERE problem IS NOT NULL;

WITH labelled_texts AS (
    SELECT text_hash, count(*) AS copies FROM incoming
    WHERE problem IS NULL AND text_hash IS NOT NULL AND label IS NOT NULL
    GROUP BY text_hash
), standing AS (
    SELECT
        min(t.copies) AS copies,
        (min(r.label) <> max(r.label)) IS TRUE
            AND NOT (SELECT several_labels FROM corpora WHERE id = %(corpus)s) AS conflicting,
        bool_or(r.ingest_id < %(ingest)s) IS TRUE AS known
    FROM labelled_texts t
    LEFT JOIN named_records r
        ON r.corpus_id = %(corpus)s AND r.text_hash = t.text_hash AND r.until = end_of_time()
        AND r.source_label IS NOT NULL
    GROUP BY t.text_hash
)
UPDATE ingests SET
    (read, set_aside, unlabelled, label_rows) = (
        SELECT
            count(*), count(problem),
            count(text_hash) FILTER (WHERE problem IS NULL AND label IS NULL),
            count(*) FILTER (WHERE problem IS NULL AND text_hash IS NULL)
        FROM incoming
    ),
    (kept, duplicate, conflicting) = (
        SELECT
            count(*) FILTER (WHERE NOT conflicting AND NOT known),
            coalesce(sum(copies - (NOT known)::int) FILTER (WHERE NOT conflicting), 0),
            coalesce(sum(copies) FILTER (WHERE conflicting), 0)
        FROM standing
    ),
    waiting_labels = (SELECT count(*) FROM waiting_labels WHERE corpus_id = %(corpus)s),
    added = %(added)s, changed = %(changed)s, labelled = %(labelled)s, lost_label = %(lost_label)s,
    relabelled = %(relabelled)s, removed = %(removed)s, replaced = %(replaced)s
WHERE id = %(ingest)s;

-- name: ingest_problems
SELECT file, "row", reason FROM set_aside
WHERE ingest_id = (SELECT max(id) FROM ingests WHERE corpus_id = %(corpus)s)
UNION ALL
SELECT file, "row", 'labelled ' || label || ', and another record of the same text is not'
FROM conflicts
WHERE corpus = %(name)s
UNION ALL
SELECT v.name, NULL, 'labels the id ' || w.id || ', which no record has yet'
FROM waiting_labels w
JOIN file_versions v ON v.id = w.version
WHERE w.corpus_id = %(corpus)s
ORDER BY file, "row", reason;
