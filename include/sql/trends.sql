-- name: records_by_date
SELECT date, count(*) AS records FROM dated_records(%(corpus)s, %(day)s) GROUP BY date;

-- name: compared_records
SELECT d.text_hash, d.date, t.text_file_id
FROM dated_records(%(corpus)s, %(day)s) d
JOIN text_places t ON t.corpus_id = %(corpus)s AND t.text_hash = d.text_hash
WHERE d.date BETWEEN %(baseline)s AND %(until)s;

-- name: set_why_no_trends
UPDATE corpora SET why_no_trends = %(reason)s
WHERE id = %(corpus)s AND why_no_trends IS DISTINCT FROM %(reason)s;

-- name: why_no_trends
SELECT why_no_trends FROM corpora WHERE id = %(corpus)s;

-- name: add_trend_period
-- The period ends with the last record up to the run's day, so any that ends later lost its records.
DELETE FROM trend_periods WHERE corpus_id = %(corpus)s AND until BETWEEN %(until)s AND %(day)s;
INSERT INTO trend_periods (corpus_id, baseline, since, until, texts, texts_before)
VALUES (%(corpus)s, %(baseline)s, %(since)s, %(until)s, %(texts)s, %(texts_before)s)
RETURNING id;

-- name: add_trend_word
WITH added AS (
    INSERT INTO trend_words (
        period_id, rank, story, word, texts, expected, texts_before, score, by_day
    )
    VALUES (
        %(period)s, %(rank)s, %(story)s, %(word)s, %(texts)s, %(expected)s, %(texts_before)s,
        %(score)s, %(by_day)s
    )
    RETURNING id
)
INSERT INTO trend_texts (word_id, corpus_id, text_hash, example)
SELECT id, %(corpus)s, text_hash, %(examples)s::jsonb ->> text_hash::text
FROM added, unnest(%(hashes)s::bigint[]) AS text_hash;

-- name: prune_trend_periods
DELETE FROM trend_periods
WHERE corpus_id = %(corpus)s AND found_at < now() - make_interval(days => %(days)s)
    AND until < (SELECT max(until) FROM trend_periods WHERE corpus_id = %(corpus)s);

-- name: trend_periods
SELECT baseline, since, until, texts, texts_before, found_at FROM trend_periods
WHERE corpus_id = %(corpus)s
ORDER BY until DESC;

-- name: rising_words
SELECT story, word, texts, expected, texts_before, by_day, classes, examples FROM rising_words
WHERE corpus = %(name)s AND until = %(until)s
ORDER BY story, rank;
