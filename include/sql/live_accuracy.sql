-- name: live_tallies
-- The sums of `live_answers` by day, by class and by model, without a pass over the records.
WITH corrected AS (
    SELECT a.day, a.batch_id, a.predicted, a.source_label, k.label, count(*) AS records
    FROM named_corrections k
    JOIN answered_records a USING (corpus_id, text_hash)
    WHERE corpus_id = %(corpus)s AND a.day > %(last_day)s::date - %(days)s
        AND a.day <= current_date + 1
    GROUP BY a.day, a.batch_id, a.predicted, a.source_label, k.label
), uncorrected AS (
    SELECT day, batch_id, predicted, source_label, records FROM live_sums
    WHERE corpus_id = %(corpus)s AND day > %(last_day)s::date - %(days)s AND day <= current_date + 1
    UNION ALL
    SELECT day, batch_id, predicted, source_label, -records FROM corrected
    WHERE source_label IS NOT NULL
), labelled AS (
    SELECT
        day, batch_id, predicted, 'source' AS label_from, records,
        CASE WHEN n.label IS NULL THEN source_label ELSE n.today END AS label
    FROM uncorrected
    LEFT JOIN renamed_labels n ON (n.corpus_id, n.naming, n.label) = (%(corpus)s, 0, source_label)
    UNION ALL
    SELECT
        day, batch_id, predicted, CASE WHEN source_label IS NULL THEN 'correction' ELSE 'source' END,
        records, label
    FROM corrected
    WHERE %(with_corrections)s OR source_label IS NOT NULL
), compared AS (
    SELECT
        l.day, l.label_from, l.label, b.run_id, l.records, l.predicted IS NOT NULL AS answered,
        string_to_array(l.label, chr(31)) AS labels,
        coalesce(n.classes, string_to_array(l.predicted, chr(31)), '{}') AS predicted_labels
    FROM labelled l
    LEFT JOIN batches b ON b.id = l.batch_id
    LEFT JOIN renamed_labels n ON (n.corpus_id, n.naming, n.label) = (%(corpus)s, b.naming, l.predicted)
    WHERE l.label IS NOT NULL
), sums AS (
    SELECT
        day, label_from, label, run_id, sum(records) AS records,
        sum(records) FILTER (WHERE answered) AS answered,
        -- As `live_answers.correct`. A view cannot share a function: its readers may not call one.
        sum(records) FILTER (WHERE CASE
            WHEN labels @> predicted_labels AND labels <@ predicted_labels THEN true
            WHEN NOT %(levels)s THEN false
            -- A quick way for the usual case of the last branch.
            WHEN cardinality(labels) = 1 AND cardinality(predicted_labels) = 1 THEN
                starts_with(labels[1], predicted_labels[1] || ' > ')
                OR starts_with(predicted_labels[1], labels[1] || ' > ')
            ELSE (
                SELECT count(DISTINCT given) = cardinality(labels)
                    AND count(DISTINCT predicted) = cardinality(predicted_labels)
                FROM unnest(labels) given, unnest(predicted_labels) predicted
                WHERE starts_with(given || ' > ', predicted || ' > ')
                    OR starts_with(predicted || ' > ', given || ' > ')
            )
        END) AS correct
    FROM compared
    GROUP BY day, label_from, label, run_id
    HAVING sum(records) > 0
)
SELECT
    grouped_by, day, label_from, label, model_version, sum(records)::bigint AS records,
    coalesce(sum(answered), 0)::bigint AS answered, coalesce(sum(correct), 0)::bigint AS correct
FROM (
    SELECT 'label_from', day, label_from, NULL, NULL::bigint, records, answered, correct FROM sums
    UNION ALL
    SELECT 'day', day, NULL, NULL, NULL, records, answered, correct FROM sums
    UNION ALL
    SELECT 'label', NULL, NULL, class, NULL, records, answered, correct
    FROM sums, unnest(string_to_array(label, chr(31))) class
    UNION ALL
    SELECT 'model_version', NULL, NULL, NULL, run_id, records, answered, correct FROM sums
) parts (grouped_by, day, label_from, label, model_version, records, answered, correct)
GROUP BY grouped_by, day, label_from, label, model_version
ORDER BY day, label_from, label, model_version;

-- name: last_day_labelled_by_source
-- A date in the future is a slip, and must not push the real days out.
SELECT max(day) FROM live_sums WHERE corpus_id = %(corpus)s AND day <= current_date + 1;

-- name: fall_alerted_until
SELECT fall_alerted_until FROM corpora WHERE id = %(corpus)s;

-- name: set_fall_alerted_until
UPDATE corpora SET fall_alerted_until = %(day)s WHERE id = %(corpus)s;
