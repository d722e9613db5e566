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

-- Today's name for a class that was stored under a naming. Null if it is retired.
CREATE FUNCTION todays_class(corpus integer, naming integer, class text) RETURNS text
LANGUAGE plpgsql STABLE STRICT SET search_path = textknn AS $$
DECLARE
    change class_changes;
    old_name text;
BEGIN
    -- A change and its undo cancel out where both came later.
    FOR change IN
        SELECT * FROM class_changes c
        WHERE corpus_id = corpus AND number > naming AND coalesce(undoes, 0) <= naming
            AND NOT EXISTS (SELECT FROM class_changes WHERE corpus_id = corpus AND undoes = c.number)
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
CREATE FUNCTION todays_label(corpus integer, naming integer, label text) RETURNS text
LANGUAGE sql STABLE STRICT SET search_path = textknn AS $$
    SELECT string_agg(class, chr(31) ORDER BY class COLLATE "C")
    FROM (
        SELECT DISTINCT todays_class(corpus, naming, stored) AS class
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
    positions integer[] NOT NULL
);
-- A large set would be too long for a B-tree.
CREATE INDEX ON renamed_labels USING hash (label);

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
