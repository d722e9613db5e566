-- name: create_incoming
CREATE TEMPORARY TABLE incoming (
    position bigint,
    source_file text COLLATE "C",
    file text COLLATE "C",
    "row" bigint,
    id text COLLATE "C",
    -- Null, with no problem, in a row that only gives an id its label.
    text_hash bigint,
    label text COLLATE "C",
    date date,
    problem text,
    -- True once its label has been added to an earlier row of the same record.
    is_united boolean NOT NULL DEFAULT false
) ON COMMIT DROP;

-- name: analyze_incoming
SET LOCAL default_statistics_target TO 10;
ANALYZE incoming (source_file, id, text_hash, problem);

-- name: blocked_ids
-- In a file read again with other settings, an erased row is in its old place but may have a new
-- hash. It was either erased since that version came, or set aside as erased when it came.
SELECT id FROM erasures WHERE corpus_id = %(corpus)s AND blocks_id
UNION
SELECT e.id FROM file_versions v
JOIN ingests i ON i.id = v.ingest_id
JOIN erasures e ON e.corpus_id = v.corpus_id AND e.source_file = v.name
WHERE v.id = ANY(%(reread)s::bigint[]) AND (e.erased_at > i.arrived_at OR NOT v.complete)
UNION
SELECT concat(a.file, ':', a."row") FROM file_versions v
JOIN set_aside a ON a.ingest_id = v.ingest_id AND starts_with(a.file || '/', v.name || '/')
WHERE v.id = ANY(%(reread)s::bigint[]) AND a.reason = %(erased)s;

-- name: match_ids_written_as_floats
-- pandas writes the id 24 as 24.0 in a column that has a blank.
UPDATE incoming i SET id = left(id, -2)
WHERE id LIKE '%%.0' AND id ~ '^[0-9]+[.]0$'
    AND EXISTS (SELECT FROM records WHERE corpus_id = %(corpus)s AND id = left(i.id, -2))
    AND NOT EXISTS (SELECT FROM records WHERE corpus_id = %(corpus)s AND id = i.id);

-- name: unite_rows_of_one_record
-- In a corpus of sets, a file may have a row for each of a record's classes.
UPDATE incoming i SET label = united.label, is_united = i.position > united.position
FROM (
    SELECT file, id, text_hash, date, label_union(label) AS label, min(position) AS position
    FROM incoming
    WHERE problem IS NULL
    GROUP BY file, id, text_hash, date
    HAVING count(*) > 1
) united
WHERE i.file = united.file AND i.id = united.id AND i.problem IS NULL
    AND (i.text_hash, i.date) IS NOT DISTINCT FROM (united.text_hash, united.date);

-- name: files_replacing_classes
-- For each file with a class that is new: how many labelled records its rows are for, and how many
-- of those it would leave with none but new classes.
SELECT
    i.source_file AS name, count(*) AS known,
    count(*) FILTER (WHERE is_new) AS relabelled, min(i.label) FILTER (WHERE is_new) AS example
FROM incoming i
CROSS JOIN LATERAL (SELECT NOT string_to_array(i.label, chr(31)) && %(classes)s::text[]) c (is_new)
JOIN live_records r ON r.corpus_id = %(corpus)s AND r.id = i.id AND r.label IS NOT NULL
WHERE i.problem IS NULL AND NOT i.is_united AND i.source_file = ANY(%(names)s::text[])
    AND r.text_hash = coalesce(i.text_hash, r.text_hash)
GROUP BY i.source_file;

-- name: files_losing_labels
SELECT name FROM file_versions v
WHERE id = ANY(%(versions)s::bigint[]) AND name <> ALL(%(labelled)s::text[])
    AND EXISTS (SELECT FROM file_rows WHERE version = v.id AND label IS NOT NULL);

-- name: emptied_files
-- The files that have come with no rows, and would lose records that are known only by their place.
SELECT source_file AS name, count(*) AS records FROM filed_records r
JOIN ingests i ON i.id = r.ingest_id AND i.source = %(source)s
WHERE r.corpus_id = %(corpus)s AND until = end_of_time() AND NOT own_id
    AND source_file = ANY(%(names)s::text[])
GROUP BY source_file;

-- name: mostly_unusable_files
-- A file that is one document, whose id is its name, is only set aside.
SELECT
    source_file AS name, count(*) AS read, count(problem) AS set_aside,
    mode() WITHIN GROUP (ORDER BY problem) AS problem
FROM incoming
WHERE source_file IN (SELECT source_file FROM incoming WHERE problem IS NOT NULL)
    AND id IS DISTINCT FROM source_file AND problem IS DISTINCT FROM %(erased)s
GROUP BY source_file
HAVING 2 * count(problem) > count(*);

-- name: files_like_withdrawn
-- The files that still have every row of their last version, which was withdrawn.
SELECT name, id AS version
FROM (
    SELECT DISTINCT ON (name) id, name, state FROM file_versions
    WHERE corpus_id = %(corpus)s AND source = %(source)s AND state IN ('published', 'withdrawn')
        AND name = ANY(%(names)s::text[])
    ORDER BY name, id DESC
) last
WHERE state = 'withdrawn' AND EXISTS (SELECT FROM file_contents WHERE version = last.id)
    AND NOT EXISTS (
        SELECT id, text_hash, label FROM file_rows WHERE version = last.id
        EXCEPT
        SELECT id, text_hash, label FROM incoming WHERE source_file = last.name
    );

-- name: disputed_rows
-- The rows whose id has more than one text, among them and the live records. A row is left out if
-- its file said the same last time, and so is a live record of a file that is read again.
WITH claims AS NOT MATERIALIZED (
    SELECT position, source_file, id, text_hash FROM incoming
    WHERE text_hash IS NOT NULL AND problem IS NULL AND NOT is_place(id, file, "row")
), live AS NOT MATERIALIZED (
    SELECT id, text_hash FROM filed_records
    WHERE corpus_id = %(corpus)s AND until = end_of_time()
        AND source_file <> ALL(%(reread)s::text[])
), disputed AS (
    SELECT id FROM claims
    -- Mostly no id comes twice, which counting tells sooner than grouping.
    WHERE (SELECT count(DISTINCT hashtextextended(id, 0)) < count(*) FROM incoming)
    GROUP BY id
    HAVING min(text_hash) <> max(text_hash)
    UNION
    SELECT id FROM claims c JOIN live l USING (id) WHERE c.text_hash <> l.text_hash
), last_versions AS (
    SELECT id, name FROM (
        SELECT id, name, max(id) FILTER (WHERE complete) OVER (PARTITION BY name) AS last_complete
        FROM file_versions
        WHERE corpus_id = %(corpus)s AND source = %(source)s AND state = 'published'
            AND name = ANY(%(names)s::text[]) AND name <> ALL(%(reread)s::text[])
    ) published
    WHERE id >= coalesce(last_complete, 0)
), changed_claims AS (
    SELECT source_file, id, text_hash FROM claims JOIN disputed USING (id)
    EXCEPT
    SELECT v.name, r.id, r.text_hash FROM last_versions v
    CROSS JOIN LATERAL (SELECT * FROM file_rows WHERE version = v.id OFFSET 0) r
    WHERE EXISTS (TABLE disputed)
)
SELECT c.source_file, c.id, c.text_hash, l.text_hash AS live_hash
FROM claims c
JOIN changed_claims USING (source_file, id, text_hash)
LEFT JOIN live l USING (id)
ORDER BY c.position;

-- name: texts_in_files
SELECT source_file AS name, count(*) AS texts FROM incoming
WHERE source_file = ANY(%(names)s::text[]) AND text_hash IS NOT NULL AND problem IS NULL
    AND NOT is_united
GROUP BY source_file;

-- name: new_texts
-- The first row of each text that the lake lacks, as bits in words of 64 positions.
-- A text that was lost has a row in `texts` already, so it cannot join a backlog.
WITH firsts AS (
    SELECT text_hash, min(position) AS position, count(label) = 0 AS is_unlabelled
    FROM (
        SELECT text_hash, position, label FROM incoming
        WHERE text_hash IS NOT NULL AND problem IS NULL
        UNION ALL
        -- Grouped, since a join would be planned with no idea of how many these are.
        SELECT text_hash, -1, NULL FROM backlog_places
        WHERE corpus_id = %(corpus)s
            AND bucket = ANY(ARRAY(SELECT DISTINCT bucket_of(text_hash) FROM incoming))
    ) staged_or_stored
    GROUP BY text_hash
    HAVING min(position) >= 0
)
SELECT
    position / 64 AS word, bit_or(bit) AS new,
    coalesce(bit_or(bit) FILTER (WHERE is_unlabelled AND NOT is_lost), 0) AS unlabelled
FROM firsts f
CROSS JOIN LATERAL (
    SELECT
        1::bigint << (position %% 64)::integer,
        text_hash IN (SELECT text_hash FROM lost_texts WHERE corpus_id = %(corpus)s)
) marks (bit, is_lost)
WHERE NOT EXISTS (
    SELECT FROM texts
    WHERE corpus_id = %(corpus)s AND text_hash = f.text_hash AND text_file_id IS NOT NULL
)
GROUP BY 1;

-- name: discard_incoming
DELETE FROM incoming WHERE source_file = ANY(%(names)s::text[]);

-- name: store_contents
-- Each named file's rows become the contents of its version.
-- Where the server has LZ4, that compresses several times as fast as its default.
SELECT set_config(name, 'lz4', true) FROM pg_settings
WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals);

DELETE FROM file_contents WHERE version = ANY(%(versions)s::bigint[]);

WITH parts AS (
    SELECT
        v.version, count(*) AS read, count(problem) AS set_aside,
        count(text_hash) FILTER (WHERE is_kept) AS texts,
        array_agg(position) FILTER (WHERE is_kept) AS positions,
        array_agg(id) FILTER (WHERE is_kept) AS ids,
        array_agg(text_hash) FILTER (WHERE is_kept) AS text_hashes,
        array_agg(label) FILTER (WHERE is_kept) AS labels,
        array_agg(date) FILTER (WHERE is_kept) AS dates,
        array_agg(file) FILTER (WHERE is_kept) AS files,
        array_agg("row" - position) FILTER (WHERE is_kept) AS row_offsets
    FROM incoming
    JOIN unnest(%(names)s::text[], %(versions)s::bigint[]) v (source_file, version)
        USING (source_file)
    CROSS JOIN LATERAL (SELECT problem IS NULL AND NOT is_united) kept (is_kept)
    GROUP BY v.version, position / %(rows_per_part)s
), stored AS (
    INSERT INTO file_contents
    SELECT version, positions, ids, text_hashes, labels, dates, files, row_offsets FROM parts
    WHERE ids IS NOT NULL
)
UPDATE file_versions v SET
    complete = true, read = sums.read, set_aside = sums.set_aside, texts = sums.texts
FROM (
    SELECT
        version, coalesce(sum(read), 0) AS read, coalesce(sum(set_aside), 0) AS set_aside,
        coalesce(sum(texts), 0) AS texts
    FROM unnest(%(versions)s::bigint[]) version
    LEFT JOIN parts USING (version)
    GROUP BY version
) sums
WHERE v.id = sums.version;
