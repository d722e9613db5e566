-- A record names its file by a version of it, and its indexes are as small as their uses allow.

-- Any version of the file will do, as all have its name. Only a held one is ever deleted.
CREATE FUNCTION pg_temp.version_of(corpus integer, source_file text) RETURNS integer
LANGUAGE sql STABLE AS $$
    SELECT min(id)::integer FROM textknn.file_versions
    WHERE corpus_id = corpus AND name = source_file COLLATE "C" AND state <> 'held'
$$;

-- A column's type cannot change while a view uses it. These two get their columns back below.
CREATE OR REPLACE VIEW live_records AS
SELECT
    corpus_id, id, text_hash, label, date, day, NULL::text COLLATE "C" AS file,
    NULL::bigint AS "row", NULL::bigint AS ingest_id
FROM records;

CREATE OR REPLACE VIEW named_records AS
SELECT
    version, corpus_id, id, own_id, text_hash, label, label AS source_label, date, day, until,
    withdrawn, NULL::text COLLATE "C" AS source_file, NULL::text COLLATE "C" AS file,
    NULL::bigint AS "row", NULL::bigint AS ingest_id
FROM records;

DROP INDEX records_corpus_id_text_hash_idx, records_corpus_id_day_version_idx;

-- `file` is null for a row that is directly in the source's file, as most are. It stays for a
-- document, whose id it is, and for a row in a sheet or an archive.
ALTER TABLE records ALTER COLUMN file DROP NOT NULL;
ALTER TABLE records
    ALTER COLUMN file TYPE text COLLATE "C"
        USING CASE WHEN file <> source_file OR file = id THEN file END,
    ALTER COLUMN source_file TYPE integer USING pg_temp.version_of(corpus_id, source_file),
    ALTER COLUMN "row" TYPE integer,
    ALTER COLUMN ingest_id TYPE integer;
ALTER TABLE records RENAME COLUMN source_file TO file_version;
DROP FUNCTION pg_temp.version_of;

CREATE INDEX ON records (text_hash);

-- The order of the Records page. Versions that share a key share an entry, at a fifth of the size.
CREATE INDEX ON records (corpus_id, day, (version / 1024)) WHERE until = date '9999-12-31';

-- The labelled records, which may be few among millions. A set may be too long for a B-tree.
CREATE INDEX ON records (corpus_id, hashtextextended(label, 0)) WHERE label IS NOT NULL;

-- Every version of every record, with the names of its files. A query pays for those only if it
-- asks for them.
CREATE VIEW filed_records AS
SELECT
    r.version, r.corpus_id, r.id, r.own_id, r.text_hash, r.label, r.date, r.day, r.until,
    r.withdrawn, r.file_version, v.name AS source_file, coalesce(r.file, v.name) AS file, r."row",
    r.ingest_id
FROM records r
LEFT JOIN file_versions v ON v.id = r.file_version;

-- These two are in many joins, so a subquery gives them a file's name.
CREATE OR REPLACE VIEW live_records AS
SELECT
    corpus_id, id, text_hash, label, date, day,
    coalesce(file, (SELECT name FROM file_versions WHERE id = r.file_version)) AS file,
    "row"::bigint, ingest_id::bigint
FROM records r
WHERE until = date '9999-12-31';

CREATE OR REPLACE VIEW named_records AS
SELECT
    r.version, r.corpus_id, r.id, r.own_id, r.text_hash,
    CASE WHEN n.label IS NULL THEN r.label ELSE n.today END AS label, r.label AS source_label,
    r.date, r.day, r.until, r.withdrawn,
    (SELECT name FROM file_versions WHERE id = r.file_version) AS source_file,
    coalesce(r.file, (SELECT name FROM file_versions WHERE id = r.file_version)) AS file,
    r."row"::bigint, r.ingest_id::bigint
FROM records r
LEFT JOIN renamed_labels n ON n.corpus_id = r.corpus_id AND n.naming = 0 AND n.label = r.label;

-- Keeps the answers of the records that got their first label in these ingests.
CREATE OR REPLACE FUNCTION keep_answers_of_labelled(corpus integer, ingest_ids bigint[])
RETURNS void LANGUAGE sql SET search_path = textknn AS $$
    WITH labelled AS (
        SELECT
            own_id, CASE WHEN own_id THEN id END AS id,
            CASE WHEN NOT own_id THEN text_hash END AS text_hash, min(ingest_id) AS ingest_id
        FROM records
        WHERE corpus_id = corpus AND ingest_id = ANY(ingest_ids) AND label IS NOT NULL
            AND NOT withdrawn
        GROUP BY 1, 2, 3
    ), former AS (
        SELECT l.id AS record, l.ingest_id AS labelled_in, r.*
        FROM labelled l
        JOIN filed_records r ON r.corpus_id = corpus AND r.id = l.id AND r.own_id
        UNION ALL
        SELECT l.text_hash::text, l.ingest_id, r.*
        FROM labelled l
        JOIN filed_records r ON r.corpus_id = corpus AND r.text_hash = l.text_hash AND NOT r.own_id
    ), before_the_label AS (
        SELECT *, count(label) OVER (PARTITION BY own_id, record) AS earlier_labels
        FROM former
        WHERE ingest_id < labelled_in
    )
    INSERT INTO earlier_answers
    SELECT DISTINCT ON (r.own_id, r.record)
        corpus, r.own_id, r.record, r.text_hash, r.ingest_id, r.source_file, coalesce(r.date, i.day),
        p.batch_id, p.label, p.confidence, p.confidences
    FROM before_the_label r
    JOIN ingests i ON i.id = r.ingest_id
    JOIN ingests labelling ON labelling.id = r.labelled_in
    JOIN predictions p ON p.corpus_id = corpus AND p.text_hash = r.text_hash
    JOIN batches b ON b.id = p.batch_id
    WHERE r.earlier_labels = 0 AND b.classified_at < labelling.arrived_at AND NOT EXISTS (
        SELECT FROM corrections
        WHERE corpus_id = corpus AND text_hash = r.text_hash AND corrected_at < labelling.arrived_at
    )
    ORDER BY r.own_id, r.record, r.version DESC
    ON CONFLICT DO NOTHING
$$;

-- Keeps the answers of the unlabelled records whose texts have been corrected.
CREATE OR REPLACE FUNCTION keep_answers_of_corrected(corpus integer, hashes bigint[]) RETURNS void
LANGUAGE sql SET search_path = textknn AS $$
    INSERT INTO earlier_answers
    SELECT
        corpus, r.own_id, CASE WHEN r.own_id THEN r.id ELSE r.text_hash::text END, r.text_hash,
        r.ingest_id, r.source_file, coalesce(r.date, i.day), p.batch_id, p.label, p.confidence,
        p.confidences
    FROM corrections k
    JOIN filed_records r USING (corpus_id, text_hash)
    JOIN predictions p USING (corpus_id, text_hash)
    JOIN ingests i ON i.id = r.ingest_id
    JOIN batches b ON b.id = p.batch_id
    WHERE k.corpus_id = corpus AND k.text_hash = ANY(hashes)
        AND r.until = end_of_time() AND r.label IS NULL
        AND greatest(i.arrived_at, b.classified_at) < k.corrected_at
    ON CONFLICT DO NOTHING
$$;

-- Review starts with the least confident answers, and never gets through a batch of millions.
ALTER TABLE predictions ADD COLUMN is_for_review boolean NOT NULL DEFAULT true;
DROP INDEX predictions_corpus_id_confidence_text_hash_idx;
CREATE INDEX ON predictions (corpus_id, confidence, text_hash) WHERE is_for_review;

-- A row's number less its position is the same all through most files, and so takes no room.
ALTER TABLE file_contents RENAME COLUMN rows TO row_offsets;
UPDATE file_contents SET row_offsets = ARRAY(SELECT unnest(row_offsets) - unnest(positions));

CREATE OR REPLACE VIEW file_rows AS
SELECT
    version, unnest(positions) AS position, unnest(ids) COLLATE "C" AS id,
    unnest(text_hashes) AS text_hash, unnest(labels) COLLATE "C" AS label, unnest(dates) AS date,
    unnest(files) COLLATE "C" AS file, unnest(positions) + unnest(row_offsets) AS "row"
FROM file_contents;

-- The records that a day sees, each with a date. One that has none has the day on which its text
-- first came under its id. Few have another version, so only those are grouped.
CREATE FUNCTION dated_records(corpus integer, today date)
RETURNS TABLE (text_hash bigint, date date) LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT r.text_hash, coalesce(r.date, least(i.day, other.day))
    FROM textknn.records r
    JOIN textknn.ingests i ON i.id = r.ingest_id
    LEFT JOIN (
        SELECT v.id, v.text_hash, min(came.day) AS day
        FROM textknn.records v
        JOIN textknn.ingests came ON came.id = v.ingest_id
        WHERE v.corpus_id = corpus AND (v.day > today OR v.until <= today) AND v.date IS NULL
            AND NOT v.withdrawn
        GROUP BY v.id, v.text_hash
    ) other ON other.text_hash = r.text_hash AND other.id = r.id
    WHERE r.corpus_id = corpus AND r.day <= today AND today < r.until
        AND coalesce(r.date, least(i.day, other.day)) <= today
        AND r.text_hash NOT IN (SELECT text_hash FROM textknn.lost_texts WHERE corpus_id = corpus)
$$;

-- Whether an id is none of the user's, but only says where its row or document is.
CREATE FUNCTION is_place(id text, file text, "row" bigint) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE AS $$
    -- The first test is only there to spare most ids the second.
    SELECT starts_with(id, file) AND id IN (file, concat(file, ':', "row"))
$$;
