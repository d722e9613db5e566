-- A backlog is the unlabelled texts of an ingest that brings very many. A row of `texts` for each
-- would be larger than the text itself, so these are only listed here, with their lake folders.
-- A text moves to `texts` when it is corrected, queued, quoted or lost. None is in both tables.
CREATE TABLE backlog_texts (
    corpus_id integer NOT NULL,
    -- The first 15 bits of each hash in the row.
    bucket smallint NOT NULL,
    text_hashes bigint[] NOT NULL,
    text_file_ids integer[] NOT NULL
);
CREATE INDEX ON backlog_texts (corpus_id, bucket);

CREATE FUNCTION bucket_of(text_hash bigint) RETURNS smallint
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$ SELECT (text_hash >> 49)::smallint $$;

CREATE VIEW backlog_places AS
SELECT corpus_id, bucket, unnest(text_hashes) AS text_hash, unnest(text_file_ids) AS text_file_id
FROM backlog_texts;

-- Every text, with its file, or with none if it is lost. To look some up, call `places_of`.
CREATE VIEW text_places AS
SELECT corpus_id, text_hash, text_file_id FROM texts
UNION ALL
SELECT corpus_id, text_hash, text_file_id FROM backlog_places;

-- The planner cannot tell the lengths of arrays, and would compare each hash with each other.
CREATE FUNCTION places_of(corpus integer, hashes bigint[])
RETURNS TABLE (text_hash bigint, text_file_id bigint)
LANGUAGE sql STABLE SET search_path = textknn SET enable_nestloop = off AS $$
    SELECT text_hash, text_file_id FROM texts WHERE corpus_id = corpus AND text_hash = ANY(hashes)
    UNION ALL
    SELECT text_hash, text_file_id FROM backlog_places
    WHERE corpus_id = corpus AND bucket = ANY(ARRAY(SELECT DISTINCT bucket_of(unnest(hashes))))
        AND text_hash IN (SELECT unnest(hashes))
$$;

-- Moves those of some texts that are in a backlog to `texts`, with the excerpts that are given.
-- An erasure calls this too, and the lock sees to it that no excerpt outlives one.
CREATE FUNCTION take_from_backlog(corpus integer, hashes bigint[], excerpts text[])
RETURNS void LANGUAGE sql SET search_path = textknn SET enable_nestloop = off AS $$
    SELECT pg_advisory_xact_lock(hashtext('textknn backlog'), corpus);

    INSERT INTO texts (corpus_id, text_hash, text_file_id, excerpt)
    SELECT corpus, text_hash, text_file_id, coalesce(excerpt, '')
    FROM places_of(corpus, hashes)
    LEFT JOIN unnest(hashes, excerpts) AS given (text_hash, excerpt) USING (text_hash)
    ON CONFLICT DO NOTHING;

    UPDATE backlog_texts b SET (text_hashes, text_file_ids) = (
        SELECT coalesce(array_agg(text_hash), '{}'), coalesce(array_agg(text_file_id), '{}')
        FROM unnest(text_hashes, text_file_ids) AS listed (text_hash, text_file_id)
        WHERE text_hash <> ALL(taken.hashes)
    )
    FROM (
        SELECT bucket_of(text_hash) AS bucket, array_agg(text_hash) AS hashes
        FROM unnest(hashes) text_hash
        GROUP BY 1
    ) taken
    WHERE b.corpus_id = corpus AND b.bucket = taken.bucket AND b.text_hashes && taken.hashes
        -- With this the index finds the rows, though there is no nested loop.
        AND b.bucket = ANY(ARRAY(SELECT DISTINCT bucket_of(unnest(take_from_backlog.hashes))));
$$;

-- How many texts each file has, so that nobody need count millions to check a folder.
ALTER TABLE text_files ADD COLUMN texts bigint NOT NULL DEFAULT 0;

UPDATE text_files f SET texts = counted.texts
FROM (SELECT text_file_id, count(*) AS texts FROM texts GROUP BY text_file_id) counted
WHERE counted.text_file_id = f.id;
