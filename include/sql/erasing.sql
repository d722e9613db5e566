-- name: erased_hashes
SELECT DISTINCT text_hash FROM erasures WHERE corpus_id = %(corpus)s ORDER BY text_hash;

-- name: unknown_ids
SELECT given FROM unnest(%(ids)s::text[]) given
WHERE NOT EXISTS (SELECT FROM records WHERE corpus_id = %(corpus)s AND id = given)
    AND NOT EXISTS (SELECT FROM erasures WHERE corpus_id = %(corpus)s AND id = given);

-- name: hashes_to_erase
-- Every version's text. Earlier versions of a row that has no id were other people's documents.
SELECT DISTINCT text_hash FROM (
    SELECT
        id, text_hash, until, own_id OR id = file AS lasting,
        row_number() OVER (PARTITION BY id ORDER BY until DESC, version DESC) AS age
    FROM records
    WHERE corpus_id = %(corpus)s AND id = ANY(%(ids)s::text[])
) versions
WHERE lasting OR until = end_of_time() OR age = 1
    AND NOT EXISTS (SELECT FROM erasures WHERE corpus_id = %(corpus)s AND id = versions.id);

-- name: erase_traces
DELETE FROM predictions WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[]);

UPDATE predictions SET explanation = jsonb_set(explanation, '{neighbours}', (
    SELECT coalesce(jsonb_agg(neighbour), '[]')
    FROM jsonb_array_elements(explanation -> 'neighbours') neighbour
    WHERE (neighbour ->> 'text_hash')::bigint <> ALL(%(hashes)s::bigint[])
))
WHERE corpus_id = %(corpus)s AND EXISTS (
    SELECT FROM jsonb_path_query(explanation, '$.neighbours[*].text_hash') hash
    WHERE hash::bigint = ANY(%(hashes)s::bigint[])
);

UPDATE dictionary_words SET contexts = (
    SELECT coalesce(jsonb_agg(context), '[]') FROM jsonb_array_elements(contexts) context
    WHERE (context ->> 'text_hash')::bigint <> ALL(%(hashes)s::bigint[])
)
WHERE run_id IN (SELECT id FROM runs WHERE corpus_id = %(corpus)s) AND EXISTS (
    SELECT FROM jsonb_array_elements(contexts) context
    WHERE (context ->> 'text_hash')::bigint = ANY(%(hashes)s::bigint[])
);

-- name: erase_records
WITH gone AS (
    DELETE FROM records WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[])
    RETURNING *
), noted AS (
    INSERT INTO erasures (corpus_id, text_hash, id, blocks_id, source_file)
    SELECT
        g.corpus_id, text_hash, g.id, (own_id OR g.id = file) IS TRUE AND g.id = ANY(%(ids)s::text[]),
        v.name
    FROM gone g
    JOIN file_versions v ON v.id = g.file_version
    ON CONFLICT DO NOTHING
)
SELECT DISTINCT id FROM gone WHERE until = end_of_time();

-- name: note_erased_texts
-- A text that no record points to must stay out too.
INSERT INTO erasures (corpus_id, text_hash, id, blocks_id, source_file)
SELECT %(corpus)s, given, '', false, '' FROM unnest(%(hashes)s::bigint[]) given
WHERE NOT EXISTS (SELECT FROM erasures WHERE corpus_id = %(corpus)s AND text_hash = given);

-- name: live_ids_of_texts
SELECT text_hash, array_agg(id ORDER BY id) AS ids FROM live_records
WHERE corpus_id = %(corpus)s AND text_hash = ANY(%(hashes)s::bigint[])
GROUP BY text_hash;

-- name: recorded_words
-- Pruned runs keep their top features, their decisions on words and their part of the history.
SELECT word FROM dictionary_words WHERE run_id IN (SELECT id FROM runs WHERE corpus_id = %(corpus)s)
UNION
SELECT word FROM word_changes WHERE reign_id IN (SELECT id FROM reigns WHERE corpus_id = %(corpus)s)
UNION
SELECT word FROM word_decisions WHERE corpus_id = %(corpus)s
UNION
SELECT jsonb_object_keys(word_decisions) FROM runs WHERE corpus_id = %(corpus)s
UNION
SELECT jsonb_path_query(top_features, '$.*[*][0]') #>> '{}' FROM runs WHERE corpus_id = %(corpus)s;

-- name: added_words
SELECT word FROM word_decisions WHERE corpus_id = %(corpus)s AND decision = 'added';

-- name: erase_words
-- Gives the runs whose dictionaries had any of the words.
DELETE FROM word_changes
WHERE word = ANY(%(words)s::text[])
    AND reign_id IN (SELECT id FROM reigns WHERE corpus_id = %(corpus)s);
DELETE FROM word_decisions WHERE corpus_id = %(corpus)s AND word = ANY(%(words)s::text[]);
UPDATE runs SET word_decisions = word_decisions - %(words)s::text[]
WHERE corpus_id = %(corpus)s AND word_decisions ?| %(words)s::text[];
DELETE FROM dictionary_words
WHERE word = ANY(%(words)s::text[]) AND run_id IN (SELECT id FROM runs WHERE corpus_id = %(corpus)s)
RETURNING run_id;

-- name: erase_terms
DELETE FROM features WHERE run_id = %(run)s AND term = ANY(%(terms)s::text[]);

-- name: erase_top_features
-- Pruned runs keep their top features, so this covers every run. It gives those that had any.
UPDATE runs SET top_features = (
    SELECT jsonb_object_agg(label, (
        SELECT coalesce(jsonb_agg(pair), '[]') FROM jsonb_array_elements(pairs) pair
        WHERE pair ->> 0 <> ALL(%(terms)s::text[])
    ))
    FROM jsonb_each(top_features) AS class (label, pairs)
)
WHERE corpus_id = %(corpus)s
    AND jsonb_path_query_array(top_features, '$.*[*][0]') ?| %(terms)s::text[]
RETURNING id;
