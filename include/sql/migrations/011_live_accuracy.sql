-- The answer that a record had when its first label came. A model that has since learnt the label
-- may answer the same text again, so a row here is never replaced, even if the label is taken back.
CREATE TABLE earlier_answers (
    corpus_id integer NOT NULL,
    -- A record with no id of the user's moves between rows and files, so its text's hash names it.
    own_id boolean NOT NULL,
    record text COLLATE "C" NOT NULL,
    -- The version of the record that was answered. Its day is its date, or else that of its ingest.
    text_hash bigint NOT NULL,
    ingest_id bigint NOT NULL,
    source_file text COLLATE "C" NOT NULL,
    day date NOT NULL,
    -- As in `predictions`.
    batch_id bigint NOT NULL,
    label text COLLATE "C",
    confidence double precision,
    confidences double precision[],
    PRIMARY KEY (corpus_id, own_id, record)
);
CREATE INDEX ON earlier_answers (corpus_id, day);

-- Keeps the answers of the records that got their first label in these ingests.
CREATE FUNCTION keep_answers_of_labelled(corpus integer, ingest_ids bigint[]) RETURNS void
LANGUAGE sql SET search_path = textknn AS $$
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
        JOIN records r ON r.corpus_id = corpus AND r.id = l.id AND r.own_id
        UNION ALL
        SELECT l.text_hash::text, l.ingest_id, r.*
        FROM labelled l
        JOIN records r ON r.corpus_id = corpus AND r.text_hash = l.text_hash AND NOT r.own_id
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
CREATE FUNCTION keep_answers_of_corrected(corpus integer, hashes bigint[]) RETURNS void
LANGUAGE sql SET search_path = textknn AS $$
    INSERT INTO earlier_answers
    SELECT
        corpus, r.own_id, CASE WHEN r.own_id THEN r.id ELSE r.text_hash::text END, r.text_hash,
        r.ingest_id, r.source_file, coalesce(r.date, i.day), p.batch_id, p.label, p.confidence,
        p.confidences
    FROM corrections k
    JOIN records r USING (corpus_id, text_hash)
    JOIN predictions p USING (corpus_id, text_hash)
    JOIN ingests i ON i.id = r.ingest_id
    JOIN batches b ON b.id = p.batch_id
    WHERE k.corpus_id = corpus AND k.text_hash = ANY(hashes)
        AND r.until = end_of_time() AND r.label IS NULL
        AND greatest(i.arrived_at, b.classified_at) < k.corrected_at
    ON CONFLICT DO NOTHING
$$;

SELECT keep_answers_of_labelled(corpus_id, array_agg(id)) FROM ingests
WHERE corpus_id IN (SELECT corpus_id FROM batches)
GROUP BY corpus_id;
SELECT keep_answers_of_corrected(corpus_id, array_agg(text_hash)) FROM corrections
GROUP BY corpus_id;

-- Triggers keep `earlier_answers`, whichever statement adds a label or takes a record away.
CREATE FUNCTION follow_in_earlier_answers() RETURNS trigger
LANGUAGE plpgsql SET search_path = textknn AS $$
BEGIN
    CASE TG_TABLE_NAME
    WHEN 'records' THEN
        IF EXISTS (SELECT FROM batches) THEN
            PERFORM keep_answers_of_labelled(corpus_id, array_agg(ingest_id))
            FROM (SELECT DISTINCT corpus_id, ingest_id FROM changed WHERE label IS NOT NULL) came
            WHERE corpus_id IN (SELECT corpus_id FROM batches)
            GROUP BY corpus_id;
        END IF;
    WHEN 'corrections' THEN
        PERFORM keep_answers_of_corrected(corpus_id, array_agg(text_hash))
        FROM changed
        GROUP BY corpus_id;
    WHEN 'predictions' THEN
        -- An answer is deleted only with its text: by an erasure, a withdrawal or a purge.
        DELETE FROM earlier_answers e USING changed p
        WHERE e.corpus_id = p.corpus_id AND e.text_hash = p.text_hash;
    WHEN 'file_versions' THEN
        -- Without the file, its records would not have been answered.
        DELETE FROM earlier_answers
        WHERE corpus_id = NEW.corpus_id AND ingest_id = NEW.ingest_id AND source_file = NEW.name;
    END CASE;
    RETURN NULL;
END
$$;

CREATE TRIGGER earlier_answers AFTER INSERT ON records
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION follow_in_earlier_answers();

CREATE TRIGGER earlier_answers AFTER INSERT ON corrections
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION follow_in_earlier_answers();

CREATE TRIGGER earlier_answers AFTER DELETE ON predictions
REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION follow_in_earlier_answers();

CREATE TRIGGER earlier_answers AFTER UPDATE OF state ON file_versions
FOR EACH ROW WHEN (NEW.state = 'withdrawn') EXECUTE FUNCTION follow_in_earlier_answers();

-- `answered` stays true for an answer whose class has since been retired.
CREATE VIEW named_earlier_answers AS
SELECT
    e.corpus_id, e.own_id, e.record, e.text_hash, e.day, b.run_id, e.label IS NOT NULL AS answered,
    coalesce(n.classes, string_to_array(e.label, chr(31)), '{}') AS labels,
    CASE
        WHEN n.label IS NULL OR n.positions[1] = 1 THEN e.confidence
        ELSE e.confidences[n.positions[1]]
    END AS confidence
FROM earlier_answers e
LEFT JOIN batches b ON b.id = e.batch_id
LEFT JOIN renamed_labels n ON (n.corpus_id, n.naming, n.label) = (e.corpus_id, b.naming, e.label);

CREATE OR REPLACE VIEW results AS
SELECT
    c.name AS corpus,
    r.id,
    coalesce(split_part(r.label, chr(31), 1), p.label) AS label,
    CASE WHEN r.label IS NULL THEN p.confidence ELSE 1 END AS confidence,
    CASE WHEN r.label IS NULL AND p.batch_id IS NOT NULL THEN 'model' ELSE 'person' END
        AS labelled_by,
    p.run_id AS model_version,
    coalesce(p.classified_at, r.corrected_at, i.arrived_at) AS labelled_at,
    CASE
        WHEN p.is_retired OR r.label IS NULL AND p.batch_id IS NULL THEN 'its class is retired'
        ELSE p.reason
    END AS reason,
    p.explanation,
    coalesce(string_to_array(r.label, chr(31)), p.labels, '{}') AS labels,
    CASE
        WHEN r.label IS NULL THEN coalesce(p.confidences, '{}')
        ELSE array_fill(1::float8, ARRAY[cardinality(string_to_array(r.label, chr(31)))])
    END AS confidences,
    r.date,
    coalesce(p.label, e.labels[1]) AS predicted,
    coalesce(p.labels, e.labels) AS predicted_labels,
    coalesce(p.confidence, e.confidence) AS predicted_confidence,
    coalesce(p.run_id, e.run_id) AS predicted_by
FROM named_live_records r
JOIN corpora c ON c.id = r.corpus_id
JOIN ingests i ON i.id = r.ingest_id
LEFT JOIN named_predictions p
    ON p.corpus_id = r.corpus_id AND p.text_hash = r.text_hash AND r.label IS NULL
LEFT JOIN named_earlier_answers e
    ON e.corpus_id = r.corpus_id AND e.own_id = r.own_id AND r.label IS NOT NULL
    AND e.record = CASE WHEN r.own_id THEN r.id ELSE r.text_hash::text END
WHERE r.source_label IS NOT NULL OR r.corrected_at IS NOT NULL OR p.batch_id IS NOT NULL;

-- Each labelled record beside the answer that it had before.
CREATE VIEW live_answers AS
SELECT
    c.name AS corpus, a.id, a.day, a.run_id AS model_version,
    CASE WHEN a.source_label IS NULL THEN 'correction' ELSE 'source' END AS label_from,
    a.labels, a.predicted_labels, a.confidence, a.answered,
    CASE
        WHEN a.labels @> a.predicted_labels AND a.labels <@ a.predicted_labels THEN true
        -- Either side may stop at any depth, so a path agrees with those above and below it.
        WHEN c.label_levels THEN (
            SELECT count(DISTINCT given) = cardinality(a.labels)
                AND count(DISTINCT predicted) = cardinality(a.predicted_labels)
            FROM unnest(a.labels) given, unnest(a.predicted_labels) predicted
            WHERE starts_with(given || ' > ', predicted || ' > ')
                OR starts_with(predicted || ' > ', given || ' > ')
        )
        ELSE false
    END AS correct
FROM (
    -- Two joins in place of one on `record`, so that each can use an index of `records`.
    SELECT
        e.corpus_id, r.id, e.day, e.run_id, r.source_label, e.answered, e.confidence,
        string_to_array(r.label, chr(31)) AS labels, e.labels AS predicted_labels
    FROM named_earlier_answers e
    JOIN named_live_records r ON r.corpus_id = e.corpus_id AND r.id = e.record
    WHERE e.own_id AND r.own_id AND r.label IS NOT NULL
    UNION ALL
    SELECT
        e.corpus_id, r.id, e.day, e.run_id, r.source_label, e.answered, e.confidence,
        string_to_array(r.label, chr(31)), e.labels
    FROM named_earlier_answers e
    JOIN named_live_records r ON r.corpus_id = e.corpus_id AND r.text_hash = e.text_hash
    WHERE NOT e.own_id AND NOT r.own_id AND r.label IS NOT NULL
) a
JOIN corpora c ON c.id = a.corpus_id;

-- A record with several classes counts under each.
CREATE VIEW live_accuracy AS
SELECT
    corpus, day, label, model_version, count(*) AS records,
    count(*) FILTER (WHERE answered) AS answered, count(*) FILTER (WHERE correct) AS correct,
    avg(correct::integer::float8) FILTER (WHERE answered) AS accuracy
FROM live_answers, unnest(labels) label
GROUP BY corpus, day, label, model_version;

-- The last day that an alert on a fall has covered.
ALTER TABLE corpora ADD COLUMN fall_alerted_until date;
