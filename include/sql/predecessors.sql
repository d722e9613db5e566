-- Which earlier file a new name stands for. store/predecessors.py says why.

-- name: moved_versions
-- Moving a file keeps its size and modification time.
SELECT v.id AS version, max(earlier.id) AS earlier
FROM file_versions v
JOIN file_versions earlier ON earlier.corpus_id = v.corpus_id AND earlier.stamp = v.stamp
WHERE v.ingest_id = %(ingest)s AND v.state = 'published' AND v.read > 1
    AND earlier.ingest_id < v.ingest_id AND earlier.state = 'published'
    AND earlier.name = ANY(%(gone)s::text[])
GROUP BY v.id;

-- name: new_names_with_known_ids
-- The first versions of files that have texts under ids which were in use, with how many.
SELECT
    v.id AS version, count(DISTINCT i.id) AS known,
    mode() WITHIN GROUP (ORDER BY r.source_file) AS origin
FROM file_versions v
JOIN incoming i ON i.source_file = v.name AND i.text_hash IS NOT NULL AND i.problem IS NULL
JOIN filed_records r ON r.corpus_id = v.corpus_id AND r.id = i.id AND r.until = end_of_time()
WHERE v.id = ANY(%(versions)s::bigint[]) AND r.own_id
GROUP BY v.id;

-- name: versions_under_new_names
-- The first ingest has nothing to continue, and a document is known by its own name.
SELECT id FROM file_versions v
WHERE ingest_id = %(ingest)s AND state = 'published' AND texts > 0 AND continues = '{}'
    AND ingest_id > (
        SELECT min(ingest_id) FROM file_versions WHERE corpus_id = %(corpus)s AND state = 'published'
    )
    AND name IN (SELECT source_file FROM incoming WHERE id <> file)
    AND NOT EXISTS (
        SELECT FROM file_versions
        WHERE (corpus_id, name, source) = (v.corpus_id, v.name, v.source)
            AND id < v.id AND state = 'published'
    );

-- name: possible_predecessors
-- The newest versions of about the right size, and the file that gave most of the records.
(
    SELECT id FROM file_versions
    WHERE corpus_id = %(corpus)s AND ingest_id < %(ingest)s AND state = 'published'
        AND 2 * texts > %(known)s AND texts < 2 * %(known)s
    ORDER BY id DESC
    LIMIT %(limit)s
)
UNION
(
    SELECT id FROM file_versions
    WHERE corpus_id = %(corpus)s AND ingest_id < %(ingest)s AND state = 'published'
        AND name = %(origin)s
    ORDER BY id DESC
    LIMIT 1
)
ORDER BY id DESC;

-- name: shares_most_ids
SELECT 2 * count(*) > greatest(%(known)s, (SELECT texts FROM file_versions WHERE id = %(earlier)s))
FROM (
    SELECT id FROM file_rows WHERE version = %(earlier)s AND text_hash IS NOT NULL
    INTERSECT
    SELECT id FROM file_rows WHERE version = %(version)s AND text_hash IS NOT NULL
) shared;

-- name: set_predecessors
UPDATE file_versions v SET continues = (earlier.id || earlier.continues)[:%(limit)s]
FROM unnest(%(versions)s::bigint[], %(earlier)s::bigint[]) pair (version, earlier)
JOIN file_versions earlier ON earlier.id = pair.earlier
WHERE v.id = pair.version;
