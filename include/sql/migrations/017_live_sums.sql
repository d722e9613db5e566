-- Joining a million records to their earlier answers takes seconds, so the pages read sums.

-- Each live record beside its earlier answer, with both labels as they are stored.
CREATE VIEW answered_records AS
SELECT r.corpus_id, r.text_hash, e.day, e.batch_id, e.label AS predicted, r.label AS source_label
FROM records r
JOIN earlier_answers e
    ON e.corpus_id = r.corpus_id AND e.own_id = r.own_id
    AND e.record = CASE WHEN r.own_id THEN r.id ELSE r.text_hash::text END
WHERE r.until = date '9999-12-31';

-- Those that the source has labelled, counted. Corrections and today's names are applied when the
-- sums are read, so neither a click in Review nor a rename has to count anything again.
CREATE TABLE live_sums (
    corpus_id integer NOT NULL,
    day date NOT NULL,
    batch_id bigint NOT NULL,
    predicted text COLLATE "C",
    source_label text COLLATE "C" NOT NULL,
    records bigint NOT NULL
);
CREATE INDEX ON live_sums (corpus_id, day);

-- The days whose sums a transaction has made wrong. They are counted again as it commits, which is
-- right in whatever order its statements ran. So no row here is ever committed. The key makes two
-- transactions that change the same day take turns.
CREATE TABLE stale_days (
    corpus_id integer NOT NULL,
    day date NOT NULL,
    PRIMARY KEY (corpus_id, day)
);

CREATE FUNCTION count_live_days(corpus integer, days date[]) RETURNS void
LANGUAGE sql SET search_path = textknn AS $$
    DELETE FROM live_sums WHERE corpus_id = corpus AND day = ANY(days);
    INSERT INTO live_sums
    SELECT corpus, day, batch_id, predicted, source_label, count(*)
    FROM answered_records
    WHERE corpus_id = corpus AND day = ANY(days) AND source_label IS NOT NULL
    GROUP BY day, batch_id, predicted, source_label;
    ANALYZE (SKIP_LOCKED) live_sums;
$$;

SELECT count_live_days(corpus_id, array_agg(DISTINCT day)) FROM earlier_answers GROUP BY corpus_id;

-- The call for the first row counts every day, and leaves the others nothing to do.
CREATE FUNCTION count_stale_days() RETURNS trigger LANGUAGE plpgsql SET search_path = textknn AS $$
BEGIN
    PERFORM count_live_days(corpus_id, array_agg(day)) FROM stale_days GROUP BY corpus_id;
    DELETE FROM stale_days;
    RETURN NULL;
END
$$;

CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON stale_days
INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION count_stale_days();

CREATE FUNCTION note_stale_days() RETURNS trigger LANGUAGE plpgsql SET search_path = textknn AS $$
BEGIN
    IF TG_TABLE_NAME = 'records' THEN
        IF EXISTS (SELECT FROM earlier_answers) THEN
            INSERT INTO stale_days
            SELECT DISTINCT e.corpus_id, e.day
            FROM changed r
            JOIN earlier_answers e
                ON e.corpus_id = r.corpus_id AND e.own_id = r.own_id
                AND e.record = CASE WHEN r.own_id THEN r.id ELSE r.text_hash::text END
            ON CONFLICT DO NOTHING;
        END IF;
    ELSIF TG_OP = 'DELETE' THEN
        INSERT INTO stale_days SELECT DISTINCT corpus_id, day FROM changed ON CONFLICT DO NOTHING;
    ELSE
        -- Records with no ids share an answer, so one that a correction keeps may have a label.
        INSERT INTO stale_days
        SELECT DISTINCT corpus_id, e.day
        FROM changed e
        JOIN live_records r USING (corpus_id, text_hash)
        WHERE NOT e.own_id AND r.label IS NOT NULL
        ON CONFLICT DO NOTHING;
    END IF;
    RETURN NULL;
END
$$;

-- Triggers fire in the order of their names, so this sees what `earlier_answers` has just kept.
CREATE TRIGGER stale_after_insert AFTER INSERT ON records
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_stale_days();

-- No update changes a version's id or text, so the new rows name the same answers as the old.
CREATE TRIGGER stale_after_update AFTER UPDATE ON records
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_stale_days();

CREATE TRIGGER stale_after_delete AFTER DELETE ON records
REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_stale_days();

CREATE TRIGGER stale_after_insert AFTER INSERT ON earlier_answers
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_stale_days();

CREATE TRIGGER stale_after_delete AFTER DELETE ON earlier_answers
REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_stale_days();
