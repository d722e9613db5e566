-- Why the last nightly search for rising words had nothing to compare, if it had not.
ALTER TABLE corpora ADD COLUMN why_no_trends text;

-- A period whose rising words were looked for. It was compared with the days from `baseline` on.
CREATE TABLE trend_periods (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    corpus_id integer NOT NULL REFERENCES corpora ON DELETE CASCADE,
    baseline date NOT NULL,
    since date NOT NULL,
    until date NOT NULL,
    texts bigint NOT NULL,
    texts_before bigint NOT NULL,
    found_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (corpus_id, until)
);

CREATE TABLE trend_words (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    period_id bigint NOT NULL REFERENCES trend_periods ON DELETE CASCADE,
    rank integer NOT NULL,
    story integer NOT NULL,
    word text NOT NULL,
    texts bigint NOT NULL,
    expected double precision NOT NULL,
    texts_before bigint NOT NULL,
    score double precision NOT NULL,
    by_day jsonb NOT NULL,
    UNIQUE (period_id, rank)
);

-- Some of the period's texts that have a word. A few have an example, which is masked. No class is
-- stored, so the view follows corrections, new answers and changes of classes.
CREATE TABLE trend_texts (
    word_id bigint NOT NULL REFERENCES trend_words ON DELETE CASCADE,
    corpus_id integer NOT NULL,
    text_hash bigint NOT NULL,
    example text,
    PRIMARY KEY (word_id, text_hash)
);
CREATE INDEX ON trend_texts (corpus_id, text_hash);

-- A word can be a person's name. It goes with the last of its texts, however they are deleted.
CREATE FUNCTION forget_in_trends() RETURNS trigger LANGUAGE plpgsql SET search_path = textknn AS $$
DECLARE
    touched bigint[];
BEGIN
    WITH deleted AS (
        DELETE FROM trend_texts t USING gone
        WHERE (t.corpus_id, t.text_hash) = (gone.corpus_id, gone.text_hash)
        RETURNING word_id
    )
    SELECT array_agg(DISTINCT word_id) INTO touched FROM deleted;
    DELETE FROM trend_words w
    WHERE id = ANY(touched) AND NOT EXISTS (SELECT FROM trend_texts WHERE word_id = w.id);
    RETURN NULL;
END
$$;

CREATE TRIGGER trends AFTER DELETE ON texts
REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION forget_in_trends();

-- A text's classes are those that a person gave, or else those of the model's answer.
CREATE VIEW rising_words AS
SELECT
    c.name AS corpus, p.since, p.until,
    p.until = (SELECT max(until) FROM trend_periods WHERE corpus_id = c.id) AS is_latest,
    w.rank, w.story, w.word, w.texts, w.expected, w.texts_before, w.score, w.by_day,
    (
        SELECT coalesce(jsonb_agg(counted ORDER BY texts DESC, label), '[]')
        FROM (
            SELECT class.label, count(*) AS texts
            FROM trend_texts t
            CROSS JOIN LATERAL (
                SELECT label FROM named_live_records
                WHERE corpus_id = t.corpus_id AND text_hash = t.text_hash
                ORDER BY label LIMIT 1
            ) r
            CROSS JOIN unnest(coalesce(
                string_to_array(r.label, chr(31)),
                (
                    SELECT labels FROM named_predictions
                    WHERE corpus_id = t.corpus_id AND text_hash = t.text_hash
                )
            )) AS class (label)
            WHERE t.word_id = w.id
            GROUP BY class.label
        ) counted
    ) AS classes,
    (
        SELECT coalesce(jsonb_agg(shown ORDER BY date, id), '[]')
        FROM (
            SELECT r.id, r.date, t.example AS text, t.text_hash
            FROM trend_texts t
            CROSS JOIN LATERAL (
                SELECT id, date FROM live_records
                WHERE corpus_id = t.corpus_id AND text_hash = t.text_hash
                ORDER BY date, id LIMIT 1
            ) r
            WHERE t.word_id = w.id AND t.example IS NOT NULL
        ) shown
    ) AS examples
FROM trend_words w
JOIN trend_periods p ON p.id = w.period_id
JOIN corpora c ON c.id = p.corpus_id
WHERE EXISTS (
    SELECT FROM trend_texts JOIN live_records USING (corpus_id, text_hash) WHERE word_id = w.id
);
