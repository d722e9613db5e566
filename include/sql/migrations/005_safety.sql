-- One row for each transaction that changed which folders of the lake a corpus has. The file
-- owner.json in the lake repeats the latest, so a database that lacks it is an outdated copy.
CREATE TABLE lake_changes (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    corpus_id integer NOT NULL REFERENCES corpora ON DELETE CASCADE,
    token text NOT NULL DEFAULT gen_random_uuid()::text
);
CREATE INDEX ON lake_changes (corpus_id, id);
INSERT INTO lake_changes (corpus_id) SELECT id FROM corpora;

-- The lake folder of a purged corpus, from the moment its rows are deleted until the folder is.
CREATE TABLE purged_folders (
    folder text PRIMARY KEY,
    corpus text NOT NULL
);

-- Whether every stored text has had its personal numbers masked.
ALTER TABLE corpora ADD COLUMN texts_masked boolean NOT NULL DEFAULT false;

-- A text with no file was lost from the lake, and could not be restored. Its records stay.
ALTER TABLE texts ALTER COLUMN text_file_id DROP NOT NULL;
CREATE INDEX ON texts (corpus_id, text_hash) WHERE text_file_id IS NULL;
CREATE VIEW lost_texts AS
SELECT corpus_id, text_hash, excerpt FROM texts WHERE text_file_id IS NULL;
