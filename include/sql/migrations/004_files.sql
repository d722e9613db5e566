-- Python's dates have no infinity, so the ends of time are the first and last days that it has.
CREATE FUNCTION beginning_of_time() RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT date '0001-01-01' $$;

CREATE FUNCTION end_of_time() RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT date '9999-12-31' $$;

-- A withdrawn version is visible on no day. It stays so that erasing its id still finds its text.
-- A version that inherits its label came with a blank, and has the label of the one before it.
ALTER TABLE records
    ADD COLUMN withdrawn boolean NOT NULL DEFAULT false,
    ADD COLUMN inherits_label boolean NOT NULL DEFAULT false,
    ALTER COLUMN until SET DEFAULT end_of_time();

UPDATE records r SET
    -- An undated version that another of the first ingest replaced also ends at '-infinity'.
    withdrawn = until = '-infinity' AND NOT (own_id AND day = '-infinity'),
    day = least(greatest(day, beginning_of_time()), end_of_time() - 1),
    until = CASE
        WHEN until = 'infinity' THEN end_of_time()
        ELSE least(greatest(until, beginning_of_time()), end_of_time() - 1)
    END;

UPDATE runs SET data_day = beginning_of_time() WHERE data_day = '-infinity';

-- The date is spelt out, because those who read a view may lack the right to call a function.
CREATE OR REPLACE VIEW live_records AS
SELECT corpus_id, id, text_hash, label, date, day, file, "row", ingest_id
FROM records
WHERE until = date '9999-12-31';

-- How the corpus's files are read, and a digest of the settings that this was settled under.
ALTER TABLE corpora ADD COLUMN recipe jsonb, ADD COLUMN recipe_settings text;

ALTER TABLE ingests
    ADD COLUMN label_rows bigint NOT NULL DEFAULT 0,
    ADD COLUMN waiting_labels bigint NOT NULL DEFAULT 0,
    ADD COLUMN added bigint NOT NULL DEFAULT 0,
    ADD COLUMN changed bigint NOT NULL DEFAULT 0,
    ADD COLUMN labelled bigint NOT NULL DEFAULT 0,
    ADD COLUMN relabelled bigint NOT NULL DEFAULT 0,
    ADD COLUMN removed bigint NOT NULL DEFAULT 0,
    ADD COLUMN held integer NOT NULL DEFAULT 0;

-- Each time that a file came. Records are derived from the published versions, in order.
CREATE TABLE file_versions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    corpus_id integer NOT NULL REFERENCES corpora ON DELETE CASCADE,
    ingest_id bigint NOT NULL,
    source text NOT NULL,
    name text COLLATE "C" NOT NULL,
    -- The file's size and modification time.
    stamp text,
    -- `moved` is no content: the file was gone, and all its texts came under other names.
    state text NOT NULL CHECK (state IN ('published', 'held', 'withdrawn', 'moved')),
    -- Why it is held, and whether `on_failure` has been told.
    reason text,
    alerted boolean NOT NULL DEFAULT false,
    -- For a file that was accepted, the reading settings that were given for it.
    accepted_with jsonb,
    decided_by text,
    decided_at timestamptz,
    -- For the first version under a name: the versions that it is a copy or a later state of.
    continues bigint[] NOT NULL DEFAULT '{}',
    -- False if only the rows that changed a record are known, as under schema version 3.
    complete boolean NOT NULL DEFAULT true,
    read bigint NOT NULL DEFAULT 0,
    set_aside bigint NOT NULL DEFAULT 0,
    texts bigint NOT NULL DEFAULT 0,
    added bigint NOT NULL DEFAULT 0,
    changed bigint NOT NULL DEFAULT 0,
    labelled bigint NOT NULL DEFAULT 0,
    relabelled bigint NOT NULL DEFAULT 0,
    removed bigint NOT NULL DEFAULT 0
);
CREATE INDEX ON file_versions (corpus_id, name, id);
CREATE INDEX ON file_versions (ingest_id);
CREATE UNIQUE INDEX ON file_versions (corpus_id, source, name) WHERE state = 'held';

-- What each version said, without the texts. An export that grows is stored again each night, so
-- thousands of its rows share one row of arrays here, which Postgres compresses.
CREATE TABLE file_contents (
    version bigint NOT NULL REFERENCES file_versions ON DELETE CASCADE,
    positions bigint[] NOT NULL,
    ids text[] NOT NULL,
    -- Null in a row that only gives an id its label.
    text_hashes bigint[] NOT NULL,
    labels text[] NOT NULL,
    dates date[] NOT NULL,
    files text[] NOT NULL,
    rows bigint[] NOT NULL
);
ALTER TABLE file_contents ALTER COLUMN text_hashes SET STORAGE EXTERNAL;
CREATE INDEX ON file_contents (version);

CREATE VIEW file_rows AS
SELECT
    version, unnest(positions) AS position, unnest(ids) COLLATE "C" AS id,
    unnest(text_hashes) AS text_hash, unnest(labels) COLLATE "C" AS label, unnest(dates) AS date,
    unnest(files) COLLATE "C" AS file, unnest(rows) AS "row"
FROM file_contents;

-- Labels that came before their records.
CREATE TABLE waiting_labels (
    corpus_id integer NOT NULL REFERENCES corpora ON DELETE CASCADE,
    id text COLLATE "C" NOT NULL,
    label text COLLATE "C" NOT NULL,
    version bigint NOT NULL,
    PRIMARY KEY (corpus_id, id)
);

-- The files that are ingested already become versions, from the records that they made.
CREATE TEMPORARY TABLE made ON COMMIT DROP AS
SELECT
    corpus_id, ingest_id, source_file,
    lag(version) OVER history IS NULL AS added,
    lag(text_hash) OVER history <> text_hash AS changed,
    lag(version) OVER history IS NOT NULL AND lag(label) OVER history IS NULL
        AND label IS NOT NULL AS labelled,
    lag(label) OVER history <> label AS relabelled
FROM records
WINDOW history AS (PARTITION BY corpus_id, id ORDER BY version);

INSERT INTO file_versions (
    corpus_id, ingest_id, source, name, state, complete, read, texts,
    added, changed, labelled, relabelled
)
SELECT
    m.corpus_id, m.ingest_id, i.source, m.source_file, 'published', false, count(*), count(*),
    count(*) FILTER (WHERE m.added), count(*) FILTER (WHERE m.changed),
    count(*) FILTER (WHERE m.labelled), count(*) FILTER (WHERE m.relabelled)
FROM made m
JOIN ingests i ON i.id = m.ingest_id
GROUP BY m.corpus_id, m.ingest_id, i.source, m.source_file
ORDER BY m.ingest_id, m.source_file;

-- A file that made no record is put with the first ingest after it was written, or else the last.
-- A stamp in source_files is the file's size, its modification time and a digest of the settings.
INSERT INTO file_versions (corpus_id, ingest_id, source, name, state, complete)
SELECT f.corpus_id, likeliest.id, f.source, f.name, 'published', false
FROM source_files f
CROSS JOIN LATERAL (
    SELECT coalesce(
        min(id) FILTER (WHERE extract(epoch FROM arrived_at) >= split_part(f.stamp, ' ', 2)::float8),
        max(id)
    ) AS id
    FROM ingests WHERE corpus_id = f.corpus_id AND source = f.source
) likeliest
WHERE likeliest.id IS NOT NULL AND NOT EXISTS (
    SELECT FROM file_versions WHERE corpus_id = f.corpus_id AND source = f.source AND name = f.name
)
ORDER BY likeliest.id, f.name;

UPDATE file_versions v SET stamp = regexp_replace(f.stamp, ' \S+$', '')
FROM source_files f
WHERE (f.corpus_id, f.source, f.name) = (v.corpus_id, v.source, v.name)
    AND v.id IN (SELECT max(id) FROM file_versions GROUP BY corpus_id, source, name);

INSERT INTO file_contents
SELECT
    v.id, array_agg(r.version), array_agg(r.id), array_agg(r.text_hash), array_agg(r.label),
    array_agg(r.date), array_agg(r.file), array_agg(r."row")
FROM records r
JOIN file_versions v ON v.ingest_id = r.ingest_id AND v.name = r.source_file
WHERE NOT r.withdrawn
GROUP BY v.id, r.version / 20000;

UPDATE ingests i SET (added, changed, labelled, relabelled) = (
    SELECT
        coalesce(sum(added), 0), coalesce(sum(changed), 0), coalesce(sum(labelled), 0),
        coalesce(sum(relabelled), 0)
    FROM file_versions
    WHERE ingest_id = i.id
);
