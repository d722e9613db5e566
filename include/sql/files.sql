-- name: source_files
SELECT name, stamp FROM source_files WHERE corpus_id = %(corpus)s AND source = %(source)s;

-- name: note_source_files
INSERT INTO source_files (corpus_id, source, name, stamp)
SELECT %(corpus)s, %(source)s, * FROM unnest(%(names)s::text[], %(stamps)s::text[])
ON CONFLICT (corpus_id, source, name) DO UPDATE SET stamp = excluded.stamp;

-- name: forget_source_files
DELETE FROM source_files
WHERE corpus_id = %(corpus)s AND source = %(source)s AND name = ANY(%(names)s::text[]);

-- name: forget_incomplete_files
-- The names stay, so that a file which is gone can still be known as moved.
UPDATE source_files f SET stamp = ''
FROM file_versions v
WHERE v.corpus_id = %(corpus)s AND v.state = 'published' AND NOT v.complete
    AND (f.corpus_id, f.source, f.name) = (v.corpus_id, v.source, v.name)
    AND starts_with(f.stamp, v.stamp);

-- name: recipe
SELECT recipe AS form, recipe_settings AS settings FROM corpora
WHERE id = %(corpus)s AND recipe IS NOT NULL;

-- name: set_recipe
UPDATE corpora SET recipe = %(form)s, recipe_settings = %(settings)s
WHERE id = %(corpus)s AND (recipe, recipe_settings) IS DISTINCT FROM (%(form)s::jsonb, %(settings)s);

-- name: file_versions
-- A null parameter leaves that column free. With `last`, only each file's last version is given.
SELECT * FROM (
    SELECT DISTINCT ON (v.source, v.name, CASE WHEN NOT %(last)s THEN v.id END)
        v.id, v.source, v.name, v.stamp, v.state, v.reason, v.alerted, v.accepted_with,
        v.decided_by, v.decided_at, i.arrived_at, v.complete, v.read, v.set_aside, v.texts,
        v.added, v.changed, v.labelled, v.relabelled, v.removed
    FROM file_versions v
    JOIN ingests i ON i.id = v.ingest_id
    WHERE v.corpus_id = %(corpus)s AND v.state = ANY(%(states)s::text[])
        AND (%(source)s::text IS NULL OR v.source = %(source)s)
        AND (%(names)s::text[] IS NULL OR v.name = ANY(%(names)s::text[]))
    ORDER BY v.source, v.name, CASE WHEN NOT %(last)s THEN v.id END, v.id DESC
) versions
ORDER BY id;

-- name: latest_versions
SELECT
    v.id, v.source, v.name, v.stamp, v.state, v.reason, v.alerted, v.accepted_with,
    v.decided_by, v.decided_at, i.arrived_at, v.complete, v.read, v.set_aside, v.texts,
    v.added, v.changed, v.labelled, v.relabelled, v.removed
FROM file_versions v
JOIN ingests i ON i.id = v.ingest_id
WHERE v.corpus_id = %(corpus)s AND strpos(lower(v.name), lower(%(search)s)) > 0
ORDER BY v.state = 'held' AND v.decided_by IS NULL DESC, v.id DESC
LIMIT %(limit)s OFFSET %(offset)s;

-- name: versions_have_sets
SELECT EXISTS (
    SELECT FROM file_rows WHERE version = ANY(%(versions)s::bigint[]) AND strpos(label, chr(31)) > 0
);

-- name: add_versions
INSERT INTO file_versions (corpus_id, ingest_id, source, state, name, stamp)
SELECT %(corpus)s, %(ingest)s, %(source)s, %(state)s, name, stamp
FROM unnest(%(names)s::text[], %(stamps)s::text[]) WITH ORDINALITY files (name, stamp, place)
ORDER BY place
RETURNING id, name;

-- name: hold_files
-- A file that is held again for the same reason raises no second alert, and stays dismissed.
INSERT INTO file_versions AS v (corpus_id, ingest_id, source, state, name, stamp, reason)
SELECT %(corpus)s, %(ingest)s, %(source)s, 'held', *
FROM unnest(%(names)s::text[], %(stamps)s::text[], %(reasons)s::text[])
ON CONFLICT (corpus_id, source, name) WHERE state = 'held' DO UPDATE SET
    ingest_id = excluded.ingest_id, stamp = excluded.stamp, reason = excluded.reason,
    alerted = v.alerted AND v.reason = excluded.reason,
    decided_by = CASE WHEN v.reason = excluded.reason THEN v.decided_by END,
    decided_at = CASE WHEN v.reason = excluded.reason THEN v.decided_at END;

-- name: end_holds
DELETE FROM file_versions WHERE id = ANY(%(versions)s::bigint[]) AND state = 'held';

-- name: mark_alerted
UPDATE file_versions SET alerted = true
WHERE corpus_id = %(corpus)s AND state = 'held' AND name = ANY(%(names)s::text[]);

-- name: lock_alerts
SELECT pg_advisory_xact_lock(hashtext('textknn alerts'), %(corpus)s);

-- name: decide_on_versions
UPDATE file_versions SET state = %(state)s, decided_by = %(by)s, decided_at = now()
WHERE id = ANY(%(versions)s::bigint[]);

-- name: note_acceptance
UPDATE file_versions SET accepted_with = %(settings)s, decided_by = %(by)s, decided_at = now()
WHERE id = %(version)s;

-- name: count_in_versions
UPDATE file_versions v SET
    added = v.added + more.added, changed = v.changed + more.changed,
    labelled = v.labelled + more.labelled, relabelled = v.relabelled + more.relabelled,
    removed = v.removed + more.removed
FROM jsonb_to_recordset(%(counts)s::jsonb) more (
    version bigint, added bigint, changed bigint, labelled bigint, relabelled bigint, removed bigint
)
WHERE v.id = more.version;
