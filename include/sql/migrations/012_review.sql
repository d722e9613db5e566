-- Corrections over time -----------------------------------------------------------------------

-- Each change that a person made to a text's correction. The last one that is not undone stands,
-- and `corrections` repeats it. So a row has all that is needed to make it stand again.
CREATE TABLE revisions (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    corpus_id integer NOT NULL REFERENCES corpora ON DELETE CASCADE,
    text_hash bigint NOT NULL,
    -- Null if the correction was withdrawn.
    label text COLLATE "C",
    naming integer NOT NULL,
    changed_by text NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now(),
    -- As in `corrections`.
    missed_label text,
    missed_predicted text,
    missed_confidence double precision,
    missed_naming integer NOT NULL DEFAULT 0,
    undone_by text,
    undone_at timestamptz
);
CREATE INDEX ON revisions (corpus_id, text_hash, id);

INSERT INTO revisions (
    corpus_id, text_hash, label, naming, changed_by, changed_at,
    missed_label, missed_predicted, missed_confidence, missed_naming
)
SELECT
    corpus_id, text_hash, label, naming, corrected_by, corrected_at,
    missed_label, missed_predicted, missed_confidence, missed_naming
FROM corrections
ORDER BY corrected_at, text_hash;

CREATE INDEX ON corrections (corpus_id, corrected_at);

-- Where a source has no labels, corrections can give the corpus sets or levels. These say that
-- they did, so that undoing them takes it back.
ALTER TABLE corpora
    ADD COLUMN sets_by_review boolean NOT NULL DEFAULT false,
    ADD COLUMN levels_by_review boolean NOT NULL DEFAULT false;

-- The review queue ----------------------------------------------------------------------------

-- A sample of the unlabelled texts, in the order in which to label them.
CREATE TABLE queued_texts (
    corpus_id integer NOT NULL REFERENCES corpora ON DELETE CASCADE,
    text_hash bigint NOT NULL,
    place integer NOT NULL,
    PRIMARY KEY (corpus_id, text_hash)
);
CREATE INDEX ON queued_texts (corpus_id, place);

-- What a model reads of the long texts that the queue is ordered by, with personal numbers masked.
CREATE TABLE queue_readings (
    corpus_id integer NOT NULL,
    text_hash bigint NOT NULL,
    text text NOT NULL,
    PRIMARY KEY (corpus_id, text_hash)
);

-- What a corpus's queue was made from.
CREATE TABLE queues (
    corpus_id integer PRIMARY KEY REFERENCES corpora ON DELETE CASCADE,
    -- A token for the records and answers that the sample was drawn from.
    drawn_from text NOT NULL,
    -- The texts whose records had different labels then. Finding them takes a scan of all records.
    disputed bigint[] NOT NULL,
    -- The last revision when the sample was drawn, and when it was last ordered.
    drawn_after bigint NOT NULL,
    ordered_after bigint NOT NULL,
    ordered_at timestamptz NOT NULL DEFAULT now()
);

-- A foreign key would be checked row by row, for each of the million texts of a purge.
CREATE FUNCTION forget_reviews_of_texts() RETURNS trigger
LANGUAGE plpgsql SET search_path = textknn AS $$
BEGIN
    DELETE FROM revisions v USING gone
    WHERE v.corpus_id = gone.corpus_id AND v.text_hash = gone.text_hash;
    DELETE FROM queued_texts q USING gone
    WHERE q.corpus_id = gone.corpus_id AND q.text_hash = gone.text_hash;
    DELETE FROM queue_readings q USING gone
    WHERE q.corpus_id = gone.corpus_id AND q.text_hash = gone.text_hash;
    RETURN NULL;
END
$$;

CREATE TRIGGER reviews AFTER DELETE ON texts
REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION forget_reviews_of_texts();

-- Starting with no labels ---------------------------------------------------------------------

-- How many of a run's labelled texts had no label until a person gave one in review.
ALTER TABLE runs ADD COLUMN first_labels bigint NOT NULL DEFAULT 0;

-- A model that has mostly first labels is one of a series that improves fast. Its answers stand
-- only until the champion has a fifth more labels.
CREATE VIEW provisional_batches AS
SELECT b.corpus_id, b.id, r.training + r.held_out AS labels
FROM batches b
JOIN runs r ON r.id = b.run_id
WHERE 2 * r.first_labels > r.training + r.held_out;

CREATE VIEW outgrown_answers AS
SELECT p.corpus_id, p.text_hash
FROM provisional_batches b
JOIN champions h USING (corpus_id)
JOIN runs champion ON champion.id = h.run_id
JOIN predictions p ON p.corpus_id = b.corpus_id AND p.batch_id = b.id
WHERE 5 * (champion.training + champion.held_out) >= 6 * b.labels;

CREATE OR REPLACE VIEW unanswered_texts AS
SELECT corpus_id, text_hash FROM (
    SELECT corpus_id, text_hash FROM unlabelled_records r
    WHERE NOT EXISTS (SELECT FROM predictions WHERE corpus_id = r.corpus_id AND text_hash = r.text_hash)
    UNION ALL
    SELECT corpus_id, text_hash FROM (TABLE outdated_answers UNION ALL TABLE outgrown_answers) replaced
    JOIN unlabelled_records USING (corpus_id, text_hash)
) wanted
WHERE NOT EXISTS (
    SELECT FROM lost_texts WHERE corpus_id = wanted.corpus_id AND text_hash = wanted.text_hash
);
