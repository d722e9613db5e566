-- name: record_version
-- Rows with no id move between places, so a text weighs more than an id in saying which is meant.
SELECT
    r.id, r.text_hash, r.until = end_of_time() AS is_live, coalesce(r.date, i.day) AS day,
    r.file, r."row", i.arrived_at
FROM filed_records r
JOIN ingests i ON i.id = r.ingest_id
WHERE r.corpus_id = %(corpus)s
    AND CASE WHEN %(hash)s::bigint IS NULL THEN r.id = %(id)s ELSE r.text_hash = %(hash)s END
ORDER BY
    r.own_id AND r.id = %(id)s DESC, r.until = end_of_time() DESC, r.id = %(id)s DESC, r.id,
    r.version DESC
LIMIT 1;

-- name: records_with_text
SELECT id FROM live_records WHERE corpus_id = %(corpus)s AND text_hash = %(hash)s AND id <> %(id)s
ORDER BY id
LIMIT %(limit)s;

-- name: shown_records
SELECT
    given.id, given.text_hash, own.day, own.label AS source_label,
    ARRAY(
        SELECT DISTINCT label FROM named_records
        WHERE corpus_id = %(corpus)s AND text_hash = given.text_hash AND until = end_of_time()
            AND label IS NOT NULL
        ORDER BY label
    ) AS source_labels,
    coalesce(p.labels, '{}') AS answer, p.confidence, p.reason, p.run_id AS version
FROM unnest(%(ids)s::text[], %(hashes)s::bigint[]) WITH ORDINALITY AS given (id, text_hash, place)
LEFT JOIN LATERAL (
    SELECT coalesce(r.date, i.day) AS day, r.label
    FROM named_records r
    JOIN ingests i ON i.id = r.ingest_id
    WHERE r.corpus_id = %(corpus)s AND r.id = given.id COLLATE "C" AND r.text_hash = given.text_hash
    ORDER BY r.until DESC, r.version DESC
    LIMIT 1
) own ON true
LEFT JOIN named_predictions p ON p.corpus_id = %(corpus)s AND p.text_hash = given.text_hash
ORDER BY given.place;

-- name: most_given_classes
SELECT class FROM named_corrections, unnest(string_to_array(label, chr(31))) class
WHERE corpus_id = %(corpus)s
GROUP BY class
ORDER BY count(*) DESC, class
LIMIT %(limit)s;
