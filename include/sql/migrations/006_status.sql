-- Failures, and what applied to a run ---------------------------------------------------------

-- When a corpus's ingest or classification last ended well, and when and why it last failed.
CREATE TABLE outcomes (
    corpus_id integer NOT NULL REFERENCES corpora ON DELETE CASCADE,
    kind text NOT NULL CHECK (kind IN ('ingest', 'classify')),
    succeeded_at timestamptz,
    failed_at timestamptz,
    -- The id of the DAG run that failed.
    failed_key text,
    reason text,
    PRIMARY KEY (corpus_id, kind)
);

ALTER TABLE runs
    -- The settings that differed from the corpus's own. Null where that was not recorded.
    ADD COLUMN overrides jsonb,
    ADD COLUMN requested_at timestamptz,
    -- Why its DAG run failed after the run itself had ended, as when the report can't be written.
    ADD COLUMN late_failure text,
    -- The report in the lake shows personal numbers, and must be written again.
    ADD COLUMN report_outdated boolean NOT NULL DEFAULT false;

-- The gate ------------------------------------------------------------------------------------

ALTER TABLE decisions
    DROP CONSTRAINT decisions_outcome_check,
    ADD CONSTRAINT decisions_outcome_check CHECK (outcome IN
        ('promoted', 'worse', 'collapsed', 'guessing', 'older', 'held', 'trial', 'rollback'));

-- Pruning spares the champion, so a pruned one was damaged, and a repair has taken it away.
CREATE OR REPLACE VIEW champions AS
SELECT c.id AS corpus_id, c.name AS corpus, g.run_id, g.day, g.since, g.previous_run_id, c.held
FROM corpora c
CROSS JOIN LATERAL (
    SELECT reigns.*, runs.day
    FROM reigns
    JOIN runs ON runs.id = reigns.run_id
    WHERE reigns.corpus_id = c.id AND NOT runs.pruned
    ORDER BY reigns.id DESC
    LIMIT 1
) g;

-- All backfills had one key. Nothing tells them apart now, so each of their runs stands alone.
UPDATE runs SET backfill = 'backfill of run ' || id WHERE backfill = 'backfill';
UPDATE reigns SET backfill = 'backfill of run ' || run_id WHERE backfill = 'backfill';

-- A run with a future logical date was filed under that date. It is for the day on which it ran.
UPDATE runs r SET day = started.day, data_day = least(r.data_day, started.day)
FROM (
    SELECT id, (started_at AT TIME ZONE CASE
        WHEN settings ->> 'time_zone' IS NULL THEN 'Asia/Shanghai'
        WHEN settings ->> 'time_zone' IN (SELECT name FROM pg_timezone_names)
            THEN settings ->> 'time_zone'
        ELSE 'UTC'
    END)::date AS day
    FROM runs
) started
WHERE started.id = r.id AND r.day > started.day;

-- Personal numbers that earlier models learnt -------------------------------------------------

-- A passage may have been cut out of its text through the middle of a number. So every chain of
-- seven digits goes, and all that may be a part of an email address.
CREATE FUNCTION pg_temp.without_numbers(passage text) RETURNS text LANGUAGE sql IMMUTABLE AS $$
    SELECT regexp_replace(
        passage,
        '[0-9０-９]([-－‐–—.．()（） 　]{0,4}[0-9０-９]){6,}[xXｘＸ]?'
            || '|[-+._0-9a-zA-Z．０-９ａ-ｚＡ-Ｚ]+ ?[@＠] ?[-.0-9a-zA-Z．０-９ａ-ｚＡ-Ｚ]*',
        '…', 'g'
    )
$$;

-- Segmenting cut numbers and addresses into pieces, such as 5678 and zhangsan. So any term with
-- a digit or a Latin letter may be one. A prefix such as `c:` only says what kind of term it is.
CREATE FUNCTION pg_temp.may_be_personal(term text) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT regexp_replace(term, '^[coe]:', '') ~ '[0-9a-zA-Z]'
$$;

-- The runs of each corpus that has such a number, or a text too long to tell by its excerpt.
CREATE TEMPORARY TABLE exposed_runs ON COMMIT DROP AS
WITH exposed AS MATERIALIZED (
    SELECT id FROM corpora c
    WHERE (
        SELECT true FROM texts
        WHERE corpus_id = c.id
            AND (length(excerpt) >= 300 OR pg_temp.without_numbers(excerpt) <> excerpt)
        LIMIT 1
    )
)
SELECT id FROM runs WHERE corpus_id IN (TABLE exposed);

DELETE FROM features WHERE run_id IN (TABLE exposed_runs) AND pg_temp.may_be_personal(term);

UPDATE runs SET report_outdated = true, top_features = (
    SELECT jsonb_object_agg(label, (
        SELECT coalesce(jsonb_agg(pair), '[]')
        FROM jsonb_array_elements(pairs) pair
        WHERE NOT pg_temp.may_be_personal(pair ->> 0)
    ))
    FROM jsonb_each(top_features) AS class (label, pairs)
)
WHERE id IN (TABLE exposed_runs)
    AND pg_temp.may_be_personal(jsonb_path_query_array(top_features, '$.*[*][0]')::text);

-- An explanation keeps such a word if the answered text has it outside any number or address.
UPDATE predictions p SET explanation = jsonb_set(explanation, '{neighbours}', (
    SELECT jsonb_agg(jsonb_set(neighbour, '{words}', (
        SELECT coalesce(jsonb_agg(word), '[]')
        FROM jsonb_array_elements_text(neighbour -> 'words') word
        WHERE NOT pg_temp.may_be_personal(word)
            OR strpos(lower(pg_temp.without_numbers(t.excerpt)), word) > 0
    )))
    FROM jsonb_array_elements(explanation -> 'neighbours') neighbour
))
FROM texts t
WHERE t.corpus_id = p.corpus_id AND t.text_hash = p.text_hash
    AND pg_temp.may_be_personal(
        jsonb_path_query_array(explanation, '$.neighbours[*].words[*]')::text
    );

UPDATE dictionary_words SET contexts = (
    SELECT jsonb_agg(
        jsonb_set(context, '{text}', to_jsonb(pg_temp.without_numbers(context ->> 'text')))
    )
    FROM jsonb_array_elements(contexts) context
)
WHERE EXISTS (
    SELECT FROM jsonb_array_elements(contexts) context
    WHERE pg_temp.without_numbers(context ->> 'text') <> context ->> 'text'
);

DROP FUNCTION pg_temp.may_be_personal, pg_temp.without_numbers;

-- Drift follows the stored answers ------------------------------------------------------------

-- The day under which drift counts an answer: its record's date, or else the day of its ingest.
ALTER TABLE predictions ADD COLUMN day date;

UPDATE predictions p SET day = dated.day
FROM (
    SELECT
        r.corpus_id, r.text_hash,
        coalesce(
            max(coalesce(r.date, i.day)) FILTER (WHERE r.label IS NULL),
            max(coalesce(r.date, i.day))
        ) AS day
    FROM records r
    JOIN ingests i ON i.id = r.ingest_id
    GROUP BY r.corpus_id, r.text_hash
) dated
WHERE dated.corpus_id = p.corpus_id AND dated.text_hash = p.text_hash;

-- `drift_sums` holds sums over `predictions`, so that drift never scans them. Triggers keep it
-- so, whichever statement adds, replaces or deletes an answer.
DELETE FROM drift_sums;
DROP INDEX drift_sums_batch_id_idx;
CREATE UNIQUE INDEX ON drift_sums (batch_id, day, coalesce(label, ''));

INSERT INTO drift_sums (batch_id, day, label, texts, scored, confidence, unknown_share)
SELECT
    batch_id, day, label, count(*), count(confidence), coalesce(sum(confidence), 0),
    coalesce(sum(unknown_share), 0)
FROM predictions
WHERE day IS NOT NULL
GROUP BY batch_id, day, label;

-- Adds the rows `changed` to the sums, or with the argument -1 takes them away.
CREATE FUNCTION count_in_drift() RETURNS trigger LANGUAGE plpgsql SET search_path = textknn AS $$
DECLARE
    sign integer := TG_ARGV[0];
BEGIN
    INSERT INTO drift_sums AS s (batch_id, day, label, texts, scored, confidence, unknown_share)
    SELECT
        batch_id, day, label, sign * count(*), sign * count(confidence),
        sign * coalesce(sum(confidence), 0), sign * coalesce(sum(unknown_share), 0)
    FROM changed
    WHERE day IS NOT NULL AND batch_id IN (SELECT id FROM batches)
    GROUP BY batch_id, day, label
    ON CONFLICT (batch_id, day, coalesce(label, '')) DO UPDATE SET
        texts = s.texts + excluded.texts,
        scored = s.scored + excluded.scored,
        confidence = s.confidence + excluded.confidence,
        unknown_share = s.unknown_share + excluded.unknown_share;
    IF sign < 0 THEN
        DELETE FROM drift_sums WHERE texts = 0 AND batch_id IN (SELECT batch_id FROM changed);
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER drift_after_insert AFTER INSERT ON predictions
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION count_in_drift('1');

CREATE TRIGGER drift_after_update_new AFTER UPDATE ON predictions
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION count_in_drift('1');

CREATE TRIGGER drift_after_update_old AFTER UPDATE ON predictions
REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION count_in_drift('-1');

CREATE TRIGGER drift_after_delete AFTER DELETE ON predictions
REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION count_in_drift('-1');

CREATE OR REPLACE VIEW drift AS
SELECT
    c.name AS corpus, s.day, sum(s.texts)::bigint AS texts,
    sum(s.confidence) / nullif(sum(s.scored), 0) AS mean_confidence,
    sum(s.unknown_share) / sum(s.texts) AS unknown_share,
    coalesce(sum(s.texts) FILTER (WHERE s.label IS NULL), 0)::float8 / sum(s.texts)
        AS unanswered_share,
    array_agg(DISTINCT b.id ORDER BY b.id) AS batches,
    array_agg(DISTINCT b.run_id ORDER BY b.run_id) AS model_versions
FROM drift_sums s
JOIN batches b ON b.id = s.batch_id
JOIN corpora c ON c.id = b.corpus_id
GROUP BY c.name, s.day;
