-- A version's dictionary also has removals: strings that it gives the frequency 0.
ALTER TABLE dictionary_words
    -- Whether the version removes the word. It is then not `used`.
    ADD COLUMN split boolean NOT NULL DEFAULT false,
    -- Why discovery proposed to remove it. Null if it did not.
    ADD COLUMN rule text,
    -- `word` is as the texts spell it. This is its folded form, by which decisions name it.
    ADD COLUMN spelling text,
    DROP CONSTRAINT dictionary_words_origin_check,
    ADD CHECK (origin IN ('discovered', 'accepted', 'added', 'rejected')),
    ADD CHECK (NOT (used AND split));
-- Earlier versions matched decisions to words as written.
UPDATE dictionary_words SET spelling = word;
ALTER TABLE dictionary_words ALTER COLUMN spelling SET NOT NULL;

-- A word can go as a new word and come as a removal in one promotion.
ALTER TABLE word_changes
    ADD COLUMN removal boolean NOT NULL DEFAULT false,
    DROP CONSTRAINT word_changes_pkey,
    ADD PRIMARY KEY (reign_id, word, removal);

-- `dictionary_words`, `words_added` and `words_removed` go on counting new words alone.
ALTER TABLE runs
    ADD COLUMN removals integer,
    ADD COLUMN removals_came integer,
    ADD COLUMN removals_went integer;
UPDATE runs SET removals = 0, removals_came = 0, removals_went = 0
WHERE dictionary_words IS NOT NULL;

-- Adding a word with the frequency 0 was the only way to have it split. Rejecting it now does that.
UPDATE word_decisions SET decision = 'rejected', frequency = NULL WHERE frequency = 0;

CREATE OR REPLACE VIEW word_history AS
SELECT
    c.name AS corpus, w.word, w.change, w.reason, g.run_id AS model_version, r.day,
    g.since AS changed_at
FROM word_changes w
JOIN reigns g ON g.id = w.reign_id
JOIN runs r ON r.id = g.run_id
JOIN corpora c ON c.id = g.corpus_id
WHERE NOT w.removal;

CREATE VIEW removal_history AS
SELECT
    c.name AS corpus, w.word, w.change, w.reason, g.run_id AS model_version, r.day,
    g.since AS changed_at
FROM word_changes w
JOIN reigns g ON g.id = w.reign_id
JOIN runs r ON r.id = g.run_id
JOIN corpora c ON c.id = g.corpus_id
WHERE w.removal;

CREATE VIEW live_removals AS
SELECT h.corpus, w.word, w.origin, w.rule, w.count, w.score
FROM champions h
JOIN dictionary_words w ON w.run_id = h.run_id
WHERE w.split;
