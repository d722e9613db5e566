-- The rules that turn the rows of published files into records. store/records.py has their order.
-- A "placed" record has no id of the user's, and is known by its file and row.

-- name: create_work_tables
-- A smaller sample than the default serves these tables' plans, and is taken sooner.
SET LOCAL default_statistics_target TO 10;

-- `news` holds one ingest's rows, and loses those that say nothing new.
CREATE TEMPORARY TABLE IF NOT EXISTS news (
    version bigint,
    position bigint,
    id text COLLATE "C",
    own_id boolean,
    text_hash bigint,
    label text COLLATE "C",
    date date,
    day date,
    -- A version of the file that has the record. For a late label, `version` is of another file.
    file_version integer,
    file text COLLATE "C",
    "row" integer
) ON COMMIT DROP;

-- What the same files said the last time that they came.
CREATE TEMPORARY TABLE IF NOT EXISTS said_before (
    version bigint,
    earlier_version bigint,
    id text COLLATE "C",
    text_hash bigint,
    label text COLLATE "C",
    date date
) ON COMMIT DROP;

CREATE TEMPORARY TABLE IF NOT EXISTS late_labels (
    version bigint, id text COLLATE "C", label text COLLATE "C"
) ON COMMIT DROP;

-- The ids that are getting a second or later version, with what they had until now.
CREATE TEMPORARY TABLE IF NOT EXISTS revised (
    id text COLLATE "C", is_new boolean, text_hash bigint, label text COLLATE "C"
) ON COMMIT DROP;

-- The ids whose records are being derived again.
CREATE TEMPORARY TABLE IF NOT EXISTS scope (id text COLLATE "C") ON COMMIT DROP;

-- name: first_ingest
-- The ingest whose undated rows are visible on every day.
SELECT min(ingest_id) FROM file_versions
WHERE corpus_id = %(corpus)s AND state = 'published' AND texts > 0;

-- name: load_news
TRUNCATE news;
INSERT INTO news
SELECT
    v.id, r.position, r.id, NOT is_place(r.id, r.file, r."row"), r.text_hash,
    r.label, r.date,
    least(
        coalesce(r.date, CASE WHEN i.id = %(first_ingest)s THEN beginning_of_time() ELSE i.day END),
        end_of_time() - 1
    ),
    v.id, r.file, r."row"
FROM ingests i
JOIN file_versions v ON v.ingest_id = i.id AND v.state = 'published'
CROSS JOIN LATERAL (SELECT * FROM file_rows WHERE version = v.id OFFSET 0) r
WHERE i.id = %(ingest)s;

-- name: narrow_news_to_scope
-- What has been erased since the ingest must not come back.
ANALYZE news (id, text_hash);
DELETE FROM news n WHERE NOT EXISTS (SELECT FROM scope WHERE id = n.id);
DELETE FROM news n USING erasures e WHERE e.corpus_id = %(corpus)s AND e.text_hash = n.text_hash;
DELETE FROM news n USING erasures e WHERE e.corpus_id = %(corpus)s AND e.id = n.id AND e.blocks_id;

-- name: analyze_news
ANALYZE news (version, id, text_hash);
SELECT EXISTS (SELECT FROM news);

-- name: keep_labels_of_placed_rows
-- Rows shift as a file is edited, so a placed row with a blank finds its label by its text.
UPDATE news n SET label = r.label
FROM (
    SELECT source_file, text_hash, label_union(label) AS label FROM filed_records
    WHERE corpus_id = %(corpus)s AND until = end_of_time() AND NOT own_id AND label IS NOT NULL
        AND text_hash IN (SELECT text_hash FROM news WHERE NOT own_id AND label IS NULL)
    GROUP BY source_file, text_hash
    HAVING min(label) = max(label) OR (SELECT several_labels FROM corpora WHERE id = %(corpus)s)
) r
JOIN file_versions v ON v.corpus_id = %(corpus)s AND v.name = r.source_file
WHERE n.label IS NULL AND NOT n.own_id AND n.file_version = v.id AND n.text_hash = r.text_hash;

-- name: files_come_again
SELECT EXISTS (
    SELECT FROM file_versions v
    WHERE ingest_id = %(ingest)s AND state = 'published' AND (continues <> '{}' OR EXISTS (
        SELECT FROM file_versions WHERE corpus_id = v.corpus_id AND name = v.name AND id < v.id
    ))
);

-- name: remove_deleted_rows
-- A placed record goes when a new version of its file no longer has that place.
WITH deleted AS (
    SELECT v.id AS file_version, r.id, r.version, r.until = end_of_time() AS is_live
    FROM file_versions v
    JOIN filed_records r ON r.corpus_id = v.corpus_id AND r.source_file = v.name
    JOIN ingests i ON i.id = r.ingest_id AND i.source = v.source
    WHERE v.ingest_id = %(ingest)s AND v.state = 'published' AND v.complete
        AND NOT r.own_id AND NOT r.withdrawn
        AND NOT EXISTS (SELECT FROM news WHERE id = r.id AND text_hash IS NOT NULL)
), removed AS (
    UPDATE records r SET withdrawn = true, until = beginning_of_time()
    FROM deleted d
    WHERE r.corpus_id = %(corpus)s AND r.id = d.id AND r.version = d.version
)
SELECT file_version AS version, 'removed' AS event, count(*) AS records FROM deleted
WHERE is_live
GROUP BY file_version;

-- name: remove_moved_files
-- A file that is gone keeps its records, unless all their texts have just come under another path.
-- A labelled text must have come with a label, since a blank takes none away.
WITH moved AS (
    SELECT r.source_file
    FROM filed_records r
    JOIN ingests i ON i.id = r.ingest_id
    LEFT JOIN (SELECT text_hash, count(label) AS labels FROM news GROUP BY text_hash) n
        USING (text_hash)
    WHERE r.corpus_id = %(corpus)s AND r.source_file = ANY(%(gone)s::text[])
        AND r.until = end_of_time() AND NOT r.own_id
        AND i.source = (SELECT source FROM ingests WHERE id = %(ingest)s)
    GROUP BY r.source_file
    HAVING bool_and(n.text_hash IS NOT NULL AND (r.label IS NULL OR n.labels > 0))
), removed AS (
    UPDATE records SET withdrawn = true, until = beginning_of_time()
    WHERE corpus_id = %(corpus)s AND NOT own_id AND file_version IN (
        SELECT id FROM file_versions WHERE corpus_id = %(corpus)s AND name IN (TABLE moved)
    )
)
TABLE moved;

-- name: load_what_files_said_before
-- That is the last version under the same name, or else the last that the file continues.
-- A version that is not complete adds to those before it, so the last that has an id counts.
TRUNCATE said_before;
INSERT INTO said_before
SELECT v.id, p.id, r.id, r.text_hash, r.label, r.date
FROM file_versions v
JOIN file_versions last ON last.id = coalesce(
    (
        SELECT max(id) FROM file_versions
        WHERE (corpus_id, name, source) = (v.corpus_id, v.name, v.source)
            AND id < v.id AND state = 'published'
    ),
    (SELECT max(id) FROM file_versions WHERE id = ANY(v.continues) AND state = 'published')
)
JOIN file_versions p
    ON (p.corpus_id, p.name, p.source) = (last.corpus_id, last.name, last.source)
    AND p.id <= last.id AND p.state = 'published'
CROSS JOIN LATERAL (SELECT * FROM file_rows WHERE version = p.id OFFSET 0) r
WHERE v.ingest_id = %(ingest)s AND v.state = 'published' AND p.id >= coalesce((
    SELECT max(id) FROM file_versions
    WHERE (corpus_id, name, source) = (last.corpus_id, last.name, last.source)
        AND id <= last.id AND state = 'published' AND complete
), 0);
ANALYZE said_before (id);

DELETE FROM said_before s USING said_before later
WHERE (later.version, later.id) = (s.version, s.id) AND later.earlier_version > s.earlier_version
    AND EXISTS (SELECT FROM file_versions WHERE corpus_id = %(corpus)s AND NOT complete);

-- name: drop_unchanged_rows
-- Only what has changed in a file counts, so that a file that grows cannot undo a later fix.
WITH differing AS (
    SELECT coalesce(n.version, s.version) AS version, coalesce(n.id, s.id) AS id
    FROM news n
    FULL JOIN said_before s ON n.id = s.id AND n.version = s.version
        AND coalesce(n.text_hash, 0) = coalesce(s.text_hash, 0)
        AND (n.label, n.date) IS NOT DISTINCT FROM (s.label, s.date)
    WHERE n.id IS NULL OR s.id IS NULL
)
DELETE FROM news n
WHERE NOT EXISTS (SELECT FROM differing d WHERE d.version = n.version AND d.id = n.id)
    AND EXISTS (SELECT FROM live_records WHERE corpus_id = %(corpus)s AND id = n.id);
ANALYZE news (version, id);

-- name: blank_unchanged_labels
-- Where only a row's text or date has changed, its label is no news, and counts as a blank.
WITH both_versions AS (
    SELECT version, id, label, true AS is_new FROM news
    UNION ALL
    SELECT version, id, label, false FROM said_before
    WHERE (version, id) IN (SELECT version, id FROM news)
), differing AS (
    SELECT version, id FROM both_versions
    GROUP BY version, id, label
    HAVING bool_and(is_new) OR bool_and(NOT is_new)
)
UPDATE news n SET label = NULL
WHERE own_id AND text_hash IS NOT NULL
    AND NOT EXISTS (SELECT FROM differing d WHERE d.version = n.version AND d.id = n.id)
    AND EXISTS (
        SELECT FROM live_records WHERE corpus_id = %(corpus)s AND id = n.id AND label IS NOT NULL
    );

-- name: take_out_late_labels
TRUNCATE late_labels;
WITH taken AS (DELETE FROM news WHERE text_hash IS NULL RETURNING version, position, id, label)
INSERT INTO late_labels
SELECT DISTINCT ON (id) version, id, label FROM taken WHERE label IS NOT NULL
ORDER BY id, version DESC, position DESC;

-- name: make_late_labels_news
-- A label that has waited goes to its record, unless the record came with one of its own.
WITH met AS (
    DELETE FROM waiting_labels w USING live_records r
    WHERE w.corpus_id = %(corpus)s AND r.corpus_id = w.corpus_id AND r.id = w.id
    RETURNING w.version, w.id, w.label, r.label AS own_label
)
INSERT INTO late_labels
SELECT version, id, label FROM met
WHERE own_label IS NULL AND NOT EXISTS (SELECT FROM late_labels WHERE id = met.id);
ANALYZE late_labels (id);

INSERT INTO waiting_labels (corpus_id, id, label, version)
SELECT %(corpus)s, id, label, version FROM late_labels l
WHERE NOT EXISTS (SELECT FROM live_records WHERE corpus_id = %(corpus)s AND id = l.id)
ON CONFLICT (corpus_id, id) DO UPDATE SET label = excluded.label, version = excluded.version;

-- A late label is the live row again, with that label.
TRUNCATE news;
INSERT INTO news
SELECT
    l.version, 0, r.id, r.own_id, r.text_hash, l.label, r.date, r.day, r.file_version, r.file, r."row"
FROM late_labels l
JOIN filed_records r ON r.corpus_id = %(corpus)s AND r.id = l.id AND r.until = end_of_time();

-- name: find_revised_ids
TRUNCATE revised;
INSERT INTO revised
SELECT id, false, text_hash, label FROM live_records
WHERE corpus_id = %(corpus)s AND id IN (SELECT id FROM news);

-- A new id that comes twice is taken to have had its first row. Most ingests have none, and
-- counting tells that in a third of the time that grouping takes.
INSERT INTO revised
SELECT DISTINCT ON (id) id, true, text_hash, label FROM news n
WHERE (SELECT count(DISTINCT hashtextextended(id, 0)) < count(*) FROM news)
    AND id IN (SELECT id FROM news GROUP BY id HAVING count(*) > 1)
    AND NOT EXISTS (SELECT FROM revised WHERE id = n.id)
ORDER BY id, version, position;
ANALYZE revised (id);
SELECT EXISTS (SELECT FROM revised);

-- name: drop_repeats
-- An id gets no new version if each of its rows has the live text and label, or a blank.
WITH repeated AS (
    SELECT n.id FROM news n
    JOIN live_records l ON l.corpus_id = %(corpus)s AND l.id = n.id
    GROUP BY n.id
    HAVING bool_and(
        n.text_hash = l.text_hash AND n.day >= l.day
        AND (n.label IS NULL OR n.label IS NOT DISTINCT FROM l.label)
    )
), dropped AS (
    DELETE FROM news WHERE id IN (TABLE repeated)
)
DELETE FROM revised WHERE id IN (TABLE repeated);

-- name: withdraw_misdated_versions
-- A later day must not keep an old version alive when a file puts a date right, or there is none.
-- If the new rows have no label, the last of them takes over that of the version that goes.
WITH misdated AS (
    UPDATE records r SET withdrawn = true, until = beginning_of_time()
    FROM news n, file_versions v
    WHERE r.corpus_id = %(corpus)s AND r.id = n.id AND NOT r.withdrawn AND r.day > n.day
        AND v.id = r.file_version
        AND (n.file = coalesce(r.file, v.name) OR (n.date IS NULL AND r.date IS NULL))
    RETURNING r.id, r.label, r.day, r.version
), last_labels AS (
    SELECT DISTINCT ON (id) id, label FROM misdated WHERE label IS NOT NULL
    ORDER BY id, day DESC, version DESC
), heirs AS (
    SELECT DISTINCT ON (id)
        id, n.version, n.position, l.label, count(n.label) OVER (PARTITION BY id) AS own_labels
    FROM news n
    JOIN last_labels l USING (id)
    WHERE n.own_id OR n.id = n.file
    ORDER BY id, n.day DESC, n.version DESC, n.position DESC
)
UPDATE news n SET label = h.label
FROM heirs h
WHERE (n.id, n.version, n.position) = (h.id, h.version, h.position) AND h.own_labels = 0;

-- name: insert_news
INSERT INTO records (
    corpus_id, id, own_id, text_hash, label, date, day, file_version, file, "row", ingest_id
)
SELECT
    %(corpus)s, n.id, own_id, text_hash, label, date, day, file_version,
    CASE WHEN file <> v.name OR file = n.id THEN file END, "row", %(ingest)s
FROM news n
JOIN file_versions v ON v.id = n.file_version
ORDER BY n.id, version, position;

-- name: rows_ever_read
SELECT coalesce(sum(read), 0) FROM file_versions
WHERE corpus_id = %(corpus)s AND state = 'published';

-- name: analyze_records
-- The planner would otherwise go by the table's size before this load.
SET LOCAL default_statistics_target TO DEFAULT;
ANALYZE (SKIP_LOCKED) records (corpus_id, id, text_hash, until, label);

-- name: link_versions
-- Each version of an id lasts until the next, by day and then by arrival. One that came with a
-- blank has the last label before it. Placed rows inherit nothing: another text has their place.
WITH given AS (
    SELECT id, version, day, own_id OR id = file AS inherits,
        CASE WHEN NOT inherits_label THEN label END AS label
    FROM records
    WHERE corpus_id = %(corpus)s AND NOT withdrawn AND id IN (SELECT id FROM revised)
), ordered AS (
    SELECT *,
        lead(day, 1, end_of_time()) OVER history AS until,
        count(label) OVER history AS labels_so_far
    FROM given
    WINDOW history AS (PARTITION BY id ORDER BY day, version)
), linked AS (
    SELECT id, version, until, label IS NULL AS is_blank,
        CASE WHEN inherits THEN max(label) OVER (PARTITION BY id, labels_so_far) ELSE label END
            AS label
    FROM ordered
)
UPDATE records r SET
    until = l.until, label = l.label, inherits_label = l.is_blank AND l.label IS NOT NULL
FROM linked l
WHERE r.corpus_id = %(corpus)s AND r.id = l.id AND r.version = l.version
    AND (r.until, r.label) IS DISTINCT FROM (l.until, l.label);

-- name: count_news
-- What each file version did to the live records. Where several files of one ingest have an id,
-- the first added it, and a change is that of the last.
WITH outcomes AS (
    SELECT
        v.is_new, min(n.version) AS first_version, max(n.version) AS last_version,
        coalesce(max(n.version) FILTER (WHERE n.label IS NOT NULL), max(n.version)) AS labeller,
        count(*) - v.is_new::int AS replaced, v.text_hash <> l.text_hash AS changed,
        v.label IS NULL AND l.label IS NOT NULL AS labelled, v.label <> l.label AS relabelled
    FROM revised v
    JOIN news n USING (id)
    JOIN live_records l ON l.corpus_id = %(corpus)s AND l.id = v.id
    GROUP BY v.id, v.is_new, v.text_hash, v.label, l.text_hash, l.label
), events (version, event, records) AS (
    SELECT version, 'added', count(*) FROM news n
    WHERE NOT EXISTS (SELECT FROM revised WHERE id = n.id) GROUP BY version
    UNION ALL SELECT first_version, 'added', 1 FROM outcomes WHERE is_new
    UNION ALL SELECT last_version, 'changed', 1 FROM outcomes WHERE changed
    UNION ALL SELECT labeller, 'labelled', 1 FROM outcomes WHERE labelled
    UNION ALL SELECT labeller, 'relabelled', 1 FROM outcomes WHERE relabelled
    UNION ALL SELECT last_version, 'replaced', replaced FROM outcomes
)
SELECT version, event, sum(records)::bigint AS records FROM events GROUP BY version, event;
