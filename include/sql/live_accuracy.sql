-- name: live_days
SELECT
    day, label_from, count(*) AS records, count(*) FILTER (WHERE answered) AS answered,
    count(*) FILTER (WHERE correct) AS correct
FROM live_answers
WHERE corpus = %(name)s AND day > %(last_day)s::date - %(days)s AND day <= current_date + 1
GROUP BY day, label_from
ORDER BY day;

-- name: live_breakdown
-- The view is read once, into sums that are few.
WITH sums AS MATERIALIZED (
    SELECT
        day, labels, model_version, count(*) AS records,
        count(*) FILTER (WHERE answered) AS answered, count(*) FILTER (WHERE correct) AS correct
    FROM live_answers
    WHERE corpus = %(name)s AND day > %(last_day)s::date - %(days)s AND day <= current_date + 1
        AND (%(with_corrections)s OR label_from = 'source')
    GROUP BY day, labels, model_version
)
SELECT
    grouped_by, day, label, model_version, sum(records)::bigint AS records,
    sum(answered)::bigint AS answered, sum(correct)::bigint AS correct
FROM (
    SELECT 'day', day, NULL, NULL::bigint, records, answered, correct FROM sums
    UNION ALL
    SELECT 'label', NULL, unnest(labels), NULL, records, answered, correct FROM sums
    UNION ALL
    SELECT 'model_version', NULL, NULL, model_version, records, answered, correct FROM sums
) parts (grouped_by, day, label, model_version, records, answered, correct)
GROUP BY grouped_by, day, label, model_version
ORDER BY day, label, model_version;

-- name: last_day_labelled_by_source
-- A date in the future is a slip, and must not push the real days out.
SELECT day FROM earlier_answers e
WHERE corpus_id = %(corpus)s AND day <= current_date + 1 AND CASE
    WHEN own_id THEN EXISTS (
        SELECT FROM live_records WHERE corpus_id = e.corpus_id AND id = e.record AND label IS NOT NULL
    )
    ELSE EXISTS (
        SELECT FROM live_records
        WHERE corpus_id = e.corpus_id AND text_hash = e.text_hash AND label IS NOT NULL
    )
END
ORDER BY day DESC
LIMIT 1;

-- name: fall_alerted_until
SELECT fall_alerted_until FROM corpora WHERE id = %(corpus)s;

-- name: set_fall_alerted_until
UPDATE corpora SET fall_alerted_until = %(day)s WHERE id = %(corpus)s;
