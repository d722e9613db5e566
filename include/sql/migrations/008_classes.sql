-- Stored labels are never rewritten. Today's names are a mapping over them.

-- The log of changes to classes. Rows are only added: an undo is a row too.
CREATE TABLE class_changes (
    corpus_id integer NOT NULL REFERENCES corpora ON DELETE CASCADE,
    -- From 1 in each corpus.
    number integer NOT NULL,
    kind text NOT NULL CHECK (kind IN ('rename', 'merge', 'retire', 'undo')),
    -- These classes become `new_name`, or are retired if that is null. An undo gives the way back
    -- for what was stored in the meantime. Only a rename has one.
    old_names text[] NOT NULL,
    new_name text,
    -- Whether the names are paths, so that the classes below them follow.
    levels boolean NOT NULL,
    undoes integer,
    changed_by text NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (corpus_id, number),
    UNIQUE (corpus_id, undoes)
);

-- A *naming* is the number of the last change before a label was stored. Only later changes apply
-- to it, so a name can be used again, as in a swap. A source's labels always have the naming 0.
ALTER TABLE runs ADD COLUMN naming integer NOT NULL DEFAULT 0;
ALTER TABLE batches ADD COLUMN naming integer NOT NULL DEFAULT 0;
ALTER TABLE corrections
    ADD COLUMN naming integer NOT NULL DEFAULT 0,
    -- That of `missed_label` and `missed_predicted`.
    ADD COLUMN missed_naming integer NOT NULL DEFAULT 0;

CREATE FUNCTION set_naming() RETURNS trigger LANGUAGE plpgsql SET search_path = textknn AS $$
BEGIN
    SELECT coalesce(max(number), 0) INTO NEW.naming FROM class_changes
    WHERE corpus_id = NEW.corpus_id;
    RETURN NEW;
END
$$;

CREATE TRIGGER naming BEFORE INSERT ON runs FOR EACH ROW EXECUTE FUNCTION set_naming();
CREATE TRIGGER naming BEFORE INSERT ON batches FOR EACH ROW EXECUTE FUNCTION set_naming();
CREATE TRIGGER naming BEFORE INSERT OR UPDATE OF label ON corrections
FOR EACH ROW EXECUTE FUNCTION set_naming();

-- Today's name for a class that was stored under a naming. Null if it is retired. With `as_of`,
-- the name that it had under that later naming.
CREATE FUNCTION todays_class(
    corpus integer, naming integer, class text, as_of integer DEFAULT 2147483647
) RETURNS text LANGUAGE plpgsql STABLE STRICT SET search_path = textknn AS $$
DECLARE
    change class_changes;
    old_name text;
BEGIN
    -- A change and its undo cancel out where both came later.
    FOR change IN
        SELECT * FROM class_changes c
        WHERE corpus_id = corpus AND number > naming AND number <= as_of
            AND coalesce(undoes, 0) <= naming AND NOT EXISTS (
                SELECT FROM class_changes
                WHERE corpus_id = corpus AND undoes = c.number AND number <= as_of
            )
        ORDER BY number
    LOOP
        FOREACH old_name IN ARRAY change.old_names LOOP
            IF class = old_name OR change.levels AND starts_with(class, old_name || ' > ') THEN
                class := change.new_name || substr(class, length(old_name) + 1);
                EXIT;
            END IF;
        END LOOP;
    END LOOP;
    RETURN class;
END
$$;

-- The same for a label, which may be a set. Null if all its classes are retired.
CREATE FUNCTION todays_label(
    corpus integer, naming integer, label text, as_of integer DEFAULT 2147483647
) RETURNS text LANGUAGE sql STABLE STRICT SET search_path = textknn AS $$
    SELECT string_agg(class, chr(31) ORDER BY class COLLATE "C")
    FROM (
        SELECT DISTINCT todays_class(corpus, naming, stored, as_of) AS class
        FROM unnest(string_to_array(label, chr(31))) stored
    ) classes
$$;

-- Each stored label that reads otherwise today. Views join this, since a function would be called
-- for each of a million rows, and since those who read a view may lack the right to call one.
CREATE TABLE renamed_labels (
    corpus_id integer NOT NULL REFERENCES corpora ON DELETE CASCADE,
    naming integer NOT NULL,
    label text COLLATE "C" NOT NULL,
    -- Null if all its classes are retired.
    today text COLLATE "C",
    -- Today's classes in the stored order, and where each first stands in the stored label.
    classes text[] NOT NULL,
    positions integer[] NOT NULL,
    PRIMARY KEY (corpus_id, naming, label)
);

-- Adds to `renamed_labels` what it lacks for these labels.
CREATE FUNCTION note_renamed_labels(corpus integer, under_naming integer, labels text[])
RETURNS void LANGUAGE sql SET search_path = textknn AS $$
    INSERT INTO renamed_labels
    SELECT corpus, under_naming, given, todays_label(corpus, under_naming, given), classes, positions
    FROM (
        SELECT unnest(labels) COLLATE "C" AS given
        EXCEPT
        SELECT label FROM renamed_labels WHERE corpus_id = corpus AND naming = under_naming
    ) missing
    CROSS JOIN LATERAL (
        SELECT
            coalesce(array_agg(class ORDER BY place), '{}') AS classes,
            coalesce(array_agg(place ORDER BY place), '{}') AS positions
        FROM (
            SELECT todays_class(corpus, under_naming, stored) AS class, min(place)::integer AS place
            FROM unnest(string_to_array(given, chr(31))) WITH ORDINALITY AS parts (stored, place)
            GROUP BY 1
        ) renamed
        WHERE class IS NOT NULL
    ) today
    WHERE classes <> string_to_array(given, chr(31))
$$;

-- Only a source brings labels under an earlier naming after a change has been made.
CREATE FUNCTION note_arriving_labels() RETURNS trigger
LANGUAGE plpgsql SET search_path = textknn AS $$
BEGIN
    IF EXISTS (SELECT FROM class_changes) THEN
        PERFORM note_renamed_labels(corpus_id, 0, array_agg(label))
        FROM (SELECT DISTINCT corpus_id, label FROM arrived WHERE label IS NOT NULL) labels
        WHERE corpus_id IN (SELECT corpus_id FROM class_changes)
        GROUP BY corpus_id;
    END IF;
    RETURN NULL;
END
$$;

CREATE TRIGGER names_after_insert AFTER INSERT ON records
REFERENCING NEW TABLE AS arrived FOR EACH STATEMENT EXECUTE FUNCTION note_arriving_labels();

-- Every version of every record, with its label under today's names.
CREATE VIEW named_records AS
SELECT
    r.version, r.corpus_id, r.id, r.own_id, r.text_hash,
    CASE WHEN n.label IS NULL THEN r.label ELSE n.today END AS label, r.label AS source_label,
    r.date, r.day, r.until, r.withdrawn, r.source_file, r.file, r."row", r.ingest_id
FROM records r
LEFT JOIN renamed_labels n ON n.corpus_id = r.corpus_id AND n.naming = 0 AND n.label = r.label;

-- A correction whose class is retired has a null label. It still overrules the source's.
CREATE VIEW named_corrections AS
SELECT
    k.corpus_id, k.text_hash, k.id, k.text,
    CASE WHEN n.label IS NULL THEN k.label ELSE n.today END AS label,
    k.corrected_by, k.corrected_at
FROM corrections k
LEFT JOIN renamed_labels n ON (n.corpus_id, n.naming, n.label) = (k.corpus_id, k.naming, k.label);

-- For a corpus of sets, an answer's `label` joins its classes best first, and this has their
-- confidences in that order.
ALTER TABLE predictions ADD COLUMN confidences double precision[];

-- The standing answers under today's names. `label` and `confidence` are those of the best class.
CREATE VIEW named_predictions AS
SELECT
    p.corpus_id, p.text_hash, p.batch_id, b.run_id, b.classified_at,
    CASE WHEN n.label IS NULL THEN split_part(p.label, chr(31), 1) ELSE n.classes[1] END AS label,
    CASE
        WHEN n.label IS NULL OR n.positions[1] = 1 THEN p.confidence
        ELSE p.confidences[n.positions[1]]
    END AS confidence,
    coalesce(n.classes, string_to_array(p.label, chr(31)), '{}') AS labels,
    CASE
        WHEN p.label IS NULL THEN '{}'
        WHEN n.label IS NULL THEN coalesce(p.confidences, ARRAY[p.confidence])
        ELSE ARRAY(SELECT coalesce(p.confidences[place], p.confidence) FROM unnest(n.positions) place)
    END AS confidences,
    n.label IS NOT NULL AND n.today IS NULL AS is_retired,
    p.confidence AS stored_confidence, p.reason, p.explanation
FROM predictions p
LEFT JOIN batches b ON b.id = p.batch_id
LEFT JOIN renamed_labels n
    ON n.corpus_id = p.corpus_id AND n.naming = b.naming AND n.label = p.label COLLATE "C";

-- The live records, with any label that a person gave: the correction, or else the source's.
CREATE VIEW named_live_records AS
SELECT
    r.corpus_id, r.id, r.own_id, r.text_hash, r.date, r.ingest_id,
    CASE WHEN k.text_hash IS NULL THEN r.label ELSE k.label END AS label,
    r.source_label, k.corrected_at
FROM named_records r
LEFT JOIN named_corrections k ON k.corpus_id = r.corpus_id AND k.text_hash = r.text_hash
WHERE r.until = date '9999-12-31';

-- The live records that a model is to answer. `named_live_records` has the same with a null label,
-- but the planner cannot tell how many they are there.
CREATE VIEW unlabelled_records AS
SELECT corpus_id, id, text_hash, date, ingest_id FROM live_records r
WHERE label IS NULL
    AND NOT EXISTS (SELECT FROM corrections WHERE corpus_id = r.corpus_id AND text_hash = r.text_hash)
UNION ALL
SELECT r.corpus_id, r.id, r.text_hash, r.date, r.ingest_id FROM live_records r
JOIN renamed_labels n ON n.corpus_id = r.corpus_id AND n.naming = 0 AND n.label = r.label
WHERE n.today IS NULL
    AND NOT EXISTS (SELECT FROM corrections WHERE corpus_id = r.corpus_id AND text_hash = r.text_hash)
UNION ALL
SELECT corpus_id, r.id, text_hash, r.date, r.ingest_id FROM live_records r
JOIN corrections k USING (corpus_id, text_hash)
WHERE (corpus_id, k.naming, k.label) IN (
    SELECT corpus_id, naming, label FROM renamed_labels WHERE today IS NULL
);

-- The answers that no longer stand: those whose classes are all retired, and those that a merge
-- or a retirement shaped before it was undone, once the champion is free of it.
CREATE VIEW outdated_answers AS
SELECT p.corpus_id, p.text_hash
FROM renamed_labels n
JOIN batches b USING (corpus_id, naming)
JOIN predictions p ON p.corpus_id = n.corpus_id AND p.batch_id = b.id AND n.label = p.label COLLATE "C"
WHERE n.today IS NULL
UNION ALL
SELECT p.corpus_id, p.text_hash
FROM class_changes change
JOIN class_changes undo ON undo.corpus_id = change.corpus_id AND undo.undoes = change.number
CROSS JOIN int4range(change.number, undo.number) AS while_it_stood
JOIN champions h ON h.corpus_id = change.corpus_id
JOIN runs champion ON champion.id = h.run_id AND NOT while_it_stood @> champion.naming
JOIN batches b ON b.corpus_id = change.corpus_id
JOIN runs r ON r.id = b.run_id AND (while_it_stood @> b.naming OR while_it_stood @> r.naming)
JOIN named_predictions p ON p.corpus_id = b.corpus_id AND p.batch_id = b.id
WHERE change.kind = 'retire' OR change.kind = 'merge' AND EXISTS (
    SELECT FROM unnest(p.labels) class WHERE starts_with(class || ' > ', change.new_name || ' > ')
);

-- The texts that the next classification answers. One may be listed more than once.
CREATE VIEW unanswered_texts AS
SELECT corpus_id, text_hash FROM (
    SELECT corpus_id, text_hash FROM unlabelled_records r
    WHERE NOT EXISTS (SELECT FROM predictions WHERE corpus_id = r.corpus_id AND text_hash = r.text_hash)
    UNION ALL
    SELECT corpus_id, text_hash FROM outdated_answers JOIN unlabelled_records USING (corpus_id, text_hash)
) wanted
WHERE NOT EXISTS (
    SELECT FROM lost_texts WHERE corpus_id = wanted.corpus_id AND text_hash = wanted.text_hash
);

-- In a corpus of sets, two labels for one text are both its own.
CREATE OR REPLACE VIEW conflicts AS
SELECT c.name AS corpus, r.text_hash, r.id, r.label, r.file, r."row"
FROM named_records r
JOIN corpora c ON c.id = r.corpus_id
JOIN (
    SELECT corpus_id, text_hash FROM named_records
    WHERE until = date '9999-12-31' AND source_label IS NOT NULL
    GROUP BY corpus_id, text_hash HAVING min(label) <> max(label)
) disputed USING (corpus_id, text_hash)
LEFT JOIN corrections k USING (corpus_id, text_hash)
WHERE r.until = date '9999-12-31' AND r.label IS NOT NULL AND k.label IS NULL
    AND NOT c.several_labels;

-- A text counts under each class of its answer, so for sets a day's shares add up to more than 1.
CREATE OR REPLACE VIEW class_drift AS
SELECT corpus, day, class AS label, sum(texts)::bigint AS texts, sum(texts)::float8 / of_day AS share
FROM (
    SELECT
        c.name AS corpus, s.day, s.texts, sum(s.texts) OVER (PARTITION BY c.name, s.day) AS of_day,
        coalesce(n.classes, string_to_array(s.label, chr(31))) COLLATE "default" AS classes
    FROM drift_sums s
    JOIN batches b ON b.id = s.batch_id
    JOIN corpora c ON c.id = b.corpus_id
    LEFT JOIN renamed_labels n
        ON n.corpus_id = c.id AND n.naming = b.naming AND n.label = s.label COLLATE "C"
) answers
LEFT JOIN unnest(classes) class ON true
GROUP BY corpus, day, class, of_day;
