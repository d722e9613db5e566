-- The kind of a corpus's labels, as its recipe has it. A corpus with no recipe has single labels.
ALTER TABLE corpora
    ADD COLUMN several_labels boolean NOT NULL
        GENERATED ALWAYS AS (coalesce(recipe @> '{"labels": {"several": true}}', false)) STORED,
    ADD COLUMN label_levels boolean NOT NULL
        GENERATED ALWAYS AS (coalesce(recipe @> '{"labels": {"levels": true}}', false)) STORED;

-- A set is its sorted classes joined by the character 31, as textknn/labels.py spells it.
CREATE FUNCTION united_labels(one text, other text) RETURNS text
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $$
    SELECT string_agg(DISTINCT class COLLATE "C", chr(31) ORDER BY class COLLATE "C")
    FROM unnest(string_to_array(one || chr(31) || other, chr(31))) class
$$;

-- The set of all the classes in some labels. Nulls are skipped, and a lone label costs no call.
CREATE AGGREGATE label_union(text) (SFUNC = united_labels, STYPE = text, PARALLEL = SAFE);

ALTER TABLE ingests ADD COLUMN lost_label bigint NOT NULL DEFAULT 0;

-- The ranges that a source in Postgres has been cut into, each of which is ingested as a file.
CREATE TABLE increments (
    corpus_id integer NOT NULL REFERENCES corpora ON DELETE CASCADE,
    number integer NOT NULL,
    -- The database's URL without a password, the table or "query", and the column that grows.
    source text NOT NULL,
    relation text NOT NULL,
    growing_column text NOT NULL,
    -- The column's last value in this range, as text. The range starts where the one before ends.
    up_to text NOT NULL,
    -- When a later range followed this one, and when its rows were last looked at.
    followed_at timestamptz,
    checked_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (corpus_id, number)
);
