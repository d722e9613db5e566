-- Each record that a model is to answer. It is due if its text has no answer that still stands.
DROP VIEW unanswered_texts;
CREATE VIEW answerable_records AS
SELECT
    r.corpus_id, r.text_hash, coalesce(r.date, i.day) AS day, p.text_hash IS NOT NULL AS has_answer,
    p.text_hash IS NULL OR replaced.text_hash IS NOT NULL AS is_due
FROM unlabelled_records r
JOIN ingests i ON i.id = r.ingest_id
LEFT JOIN predictions p ON p.corpus_id = r.corpus_id AND p.text_hash = r.text_hash
LEFT JOIN (TABLE outdated_answers UNION TABLE outgrown_answers) replaced
    ON replaced.corpus_id = r.corpus_id AND replaced.text_hash = r.text_hash
WHERE NOT EXISTS (SELECT FROM lost_texts WHERE corpus_id = r.corpus_id AND text_hash = r.text_hash);

-- Where a record may have become due since that was last checked: among those of an ingest, or
-- with none, anywhere in the corpus. So a few new records cost no pass over millions.
CREATE TABLE pending_checks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    corpus_id integer NOT NULL,
    ingest_id bigint
);
INSERT INTO pending_checks (corpus_id) SELECT id FROM corpora;

-- Triggers keep it, whichever statement adds a record or takes away a label or an answer.
CREATE FUNCTION note_pending_checks() RETURNS trigger
LANGUAGE plpgsql SET search_path = textknn AS $$
BEGIN
    CASE TG_TABLE_NAME
    WHEN 'records' THEN
        INSERT INTO pending_checks (corpus_id, ingest_id)
        SELECT DISTINCT corpus_id, ingest_id FROM changed;
    WHEN 'texts' THEN
        INSERT INTO pending_checks (corpus_id)
        SELECT DISTINCT corpus_id FROM changed WHERE text_file_id IS NULL;
    WHEN 'reigns' THEN
        -- A new champion replaces answers only after a change of classes, or after first labels.
        INSERT INTO pending_checks (corpus_id)
        SELECT corpus_id FROM changed
        WHERE corpus_id IN (SELECT corpus_id FROM class_changes)
            OR corpus_id IN (SELECT corpus_id FROM runs WHERE first_labels > 0);
    ELSE
        INSERT INTO pending_checks (corpus_id) SELECT DISTINCT corpus_id FROM changed;
    END CASE;
    RETURN NULL;
END
$$;

CREATE TRIGGER pending_after_insert AFTER INSERT ON records
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_pending_checks();

-- A lost text is restored.
CREATE TRIGGER pending_after_update AFTER UPDATE ON texts
REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_pending_checks();

CREATE TRIGGER pending_after_insert AFTER INSERT ON reigns
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_pending_checks();

-- A backfill's earlier day undoes later promotions.
CREATE TRIGGER pending_after_delete AFTER DELETE ON reigns
REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_pending_checks();

CREATE TRIGGER pending_after_insert AFTER INSERT ON class_changes
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_pending_checks();

CREATE TRIGGER pending_after_delete AFTER DELETE ON predictions
REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_pending_checks();

CREATE TRIGGER pending_after_delete AFTER DELETE ON corrections
REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_pending_checks();

-- An undo may bring back a correction whose class is retired, and gives it its earlier naming.
CREATE TRIGGER pending_after_update AFTER UPDATE ON corrections
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION note_pending_checks();
