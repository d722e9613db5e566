-- name: live_days
SELECT
    day, label_from, count(*) AS records, count(*) FILTER (WHERE answered) AS answered,
    count(*) FILTER (WHERE correct) AS correct
FROM live_answers
WHERE corpus = %(name)s AND day > %(last_day)s::date - %(days)s AND day <= %(last_day)s
GROUP BY day, label_from
ORDER BY day;

-- name: last_live_day
-- A date in the future is a slip, and must not push the real days out.
SELECT max(day) FROM earlier_answers WHERE corpus_id = %(corpus)s AND day <= current_date + 1;

-- name: fall_alerted_until
SELECT fall_alerted_until FROM corpora WHERE id = %(corpus)s;

-- name: set_fall_alerted_until
UPDATE corpora SET fall_alerted_until = %(day)s WHERE id = %(corpus)s;
