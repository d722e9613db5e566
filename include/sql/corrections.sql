-- name: standing_revisions
-- A correction whose class is retired has a null label, and still stands.
SELECT DISTINCT ON (text_hash)
    text_hash, id AS revision, todays_label(corpus_id, naming, label) AS label,
    changed_by AS by, changed_at AS at, label IS NOT NULL AS is_correction
FROM revisions
WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[]) AND undone_at IS NULL
ORDER BY text_hash, id DESC;

-- name: revisions_by_id
SELECT id, text_hash, undone_at IS NOT NULL AS is_undone FROM revisions
WHERE corpus_id = %(corpus)s AND id = ANY(%(revisions)s::bigint[]);

-- name: add_revisions
-- A miss that an earlier correction recorded stays. Else the champion's is recorded, if it has one.
INSERT INTO revisions (
    corpus_id, text_hash, label, naming, changed_by,
    missed_label, missed_predicted, missed_confidence, missed_naming
)
SELECT
    %(corpus)s, given.text_hash, given.label, %(naming)s, %(by)s,
    miss.label, miss.predicted, miss.confidence, coalesce(miss.naming, 0)
FROM unnest(%(hashes)s::bigint[], %(labels)s::text[]) AS given (text_hash, label)
LEFT JOIN LATERAL (
    SELECT
        1 AS preference, missed_label AS label, missed_predicted AS predicted,
        missed_confidence AS confidence, missed_naming AS naming
    FROM corrections
    WHERE corpus_id = %(corpus)s AND text_hash = given.text_hash AND missed_label IS NOT NULL
    UNION ALL
    SELECT 2, p.label, p.predicted, p.confidence, r.naming
    FROM held_out_predictions p
    JOIN runs r ON r.id = p.run_id
    WHERE p.run_id = %(champion)s AND p.text_hash = given.text_hash
        AND p.predicted IS DISTINCT FROM p.label
    ORDER BY preference
    LIMIT 1
) miss ON given.label IS NOT NULL;

-- name: undo_revisions
UPDATE revisions SET undone_by = %(by)s, undone_at = now()
WHERE corpus_id = %(corpus)s AND id = ANY(%(revisions)s::bigint[]);

-- name: drop_corrections
DELETE FROM corrections WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[]);

-- name: restate_corrections
-- Makes these revisions the corrections of their texts.
INSERT INTO corrections (
    corpus_id, text_hash, id, text, label, corrected_by, corrected_at,
    missed_label, missed_predicted, missed_confidence, missed_naming
)
SELECT
    v.corpus_id, v.text_hash,
    (SELECT id FROM records WHERE corpus_id = v.corpus_id AND text_hash = v.text_hash
     ORDER BY until DESC, id LIMIT 1),
    given.text, v.label, v.changed_by, v.changed_at,
    v.missed_label, v.missed_predicted, v.missed_confidence, v.missed_naming
FROM unnest(%(revisions)s::bigint[], %(texts)s::text[]) AS given (revision, text)
JOIN revisions v ON v.id = given.revision
ON CONFLICT (corpus_id, text_hash) DO UPDATE SET
    label = excluded.label, corrected_by = excluded.corrected_by,
    corrected_at = excluded.corrected_at, missed_label = excluded.missed_label,
    missed_predicted = excluded.missed_predicted, missed_confidence = excluded.missed_confidence,
    missed_naming = excluded.missed_naming;

-- A trigger has given them today's naming, and one that stands again may be of an earlier one.
WITH earlier AS (
    UPDATE corrections k SET naming = v.naming
    FROM revisions v
    WHERE v.id = ANY(%(revisions)s::bigint[]) AND k.corpus_id = v.corpus_id
        AND k.text_hash = v.text_hash AND k.naming <> v.naming
    RETURNING k.naming, k.label
)
SELECT note_renamed_labels(%(corpus)s, naming, array_agg(label)) FROM earlier GROUP BY naming;

-- name: label_history
-- The earlier versions of a row that has no id of the user's were other people's documents.
WITH versions AS (
    SELECT r.*, lag(r.source_label) OVER (ORDER BY r.version) AS label_before
    FROM named_records r
    WHERE r.corpus_id = %(corpus)s AND r.id = %(id)s AND NOT r.withdrawn AND (
        r.own_id OR r.text_hash IN (
            SELECT text_hash FROM live_records WHERE corpus_id = %(corpus)s AND id = %(id)s
        )
    )
), changes AS (
    SELECT *, todays_label(corpus_id, naming, label) AS today FROM revisions
    WHERE corpus_id = %(corpus)s AND text_hash IN (SELECT text_hash FROM versions)
)
SELECT kind, label, by, at FROM (
    SELECT 'source' AS kind, v.label, v.file AS by, i.arrived_at AS at, v.version AS place
    FROM versions v
    JOIN ingests i ON i.id = v.ingest_id
    WHERE v.source_label IS DISTINCT FROM v.label_before
    UNION ALL
    SELECT
        CASE WHEN label IS NULL THEN 'withdrawn' ELSE 'corrected' END, today, changed_by,
        changed_at, id
    FROM changes
    UNION ALL
    SELECT 'undone', today, undone_by, undone_at, -id FROM changes WHERE undone_at IS NOT NULL
) events
ORDER BY at, kind = 'undone', place;

-- name: corrected_texts
SELECT text_hash, id, text, label FROM named_corrections
WHERE corpus_id = %(corpus)s AND label IS NOT NULL
ORDER BY text_hash;

-- name: corrected_hashes
SELECT text_hash FROM corrections WHERE corpus_id = %(corpus)s;

-- name: uncorrected_texts
-- Each text that has had a correction and has none now, with the label that its records give it.
SELECT
    v.text_hash, min(r.id) AS id,
    CASE
        WHEN %(several)s THEN label_union(r.label)
        WHEN min(r.label) = max(r.label) THEN min(r.label)
    END AS label
FROM (
    SELECT text_hash FROM revisions WHERE corpus_id = %(corpus)s
    EXCEPT
    SELECT text_hash FROM corrections WHERE corpus_id = %(corpus)s
) v
LEFT JOIN named_live_records r ON r.corpus_id = %(corpus)s AND r.text_hash = v.text_hash
GROUP BY v.text_hash
ORDER BY v.text_hash;
