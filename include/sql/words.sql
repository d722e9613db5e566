-- name: dictionary
SELECT word, frequency FROM dictionary_words WHERE run_id = %(run)s AND used
ORDER BY score DESC NULLS FIRST, word COLLATE "C";

-- name: set_dictionary
UPDATE runs SET
    dictionary_words = %(dictionary_words)s, words_added = %(words_added)s,
    words_removed = %(words_removed)s, changed_share = %(changed_share)s
WHERE id = %(run)s;

-- name: word_decisions
SELECT word, decision, frequency, decided_by, decided_at FROM word_decisions
WHERE corpus_id = %(corpus)s
ORDER BY word;

-- name: decide_words
INSERT INTO word_decisions (corpus_id, word, frequency, decision, decided_by)
SELECT %(corpus)s, *, %(decision)s, %(by)s
FROM unnest(%(words)s::text[], %(frequencies)s::bigint[])
ON CONFLICT (corpus_id, word) DO UPDATE SET
    decision = excluded.decision, frequency = excluded.frequency,
    decided_by = excluded.decided_by, decided_at = now();

-- name: forget_words
DELETE FROM word_decisions WHERE corpus_id = %(corpus)s AND word = ANY(%(words)s::text[]);

-- name: add_word_changes
-- How a new champion's dictionary differs from that of the one it replaces, and why.
INSERT INTO word_changes (reign_id, word, change, reason)
SELECT
    %(promotion)s, word, CASE WHEN n.used THEN 'came' ELSE 'went' END,
    CASE
        WHEN %(rollback)s THEN 'rollback'
        WHEN n.used THEN n.origin
        WHEN (SELECT word_decisions FROM runs WHERE id = %(new)s) -> word ->> 0 = 'rejected'
            THEN 'rejected'
        WHEN o.origin <> 'discovered' THEN 'decision withdrawn'
        WHEN NOT n.used THEN 'not accepted'
        ELSE 'no longer discovered'
    END
FROM (SELECT word, origin, used FROM dictionary_words WHERE run_id = %(new)s) n
FULL JOIN (SELECT word, origin FROM dictionary_words WHERE run_id = %(old)s AND used) o USING (word)
WHERE coalesce(n.used, false) <> (o.word IS NOT NULL);

-- name: dictionary_entries
SELECT
    w.word, w.origin, w.used, w.count, w.cohesion, w.left_entropy, w.right_entropy, w.score,
    w.contexts, d.decision, d.decided_by
FROM dictionary_words w
JOIN runs r ON r.id = w.run_id
LEFT JOIN word_decisions d ON d.corpus_id = r.corpus_id AND d.word = w.word
WHERE w.run_id = %(run)s AND (%(word)s::text IS NULL OR w.word = %(word)s)
    AND (NOT %(undecided)s OR d.decision IS NULL)
ORDER BY w.score DESC NULLS FIRST, w.word COLLATE "C"
LIMIT %(limit)s;

-- name: word_history
SELECT change, reason, model_version, day FROM word_history
WHERE corpus = %(name)s AND word = %(word)s
ORDER BY changed_at;

-- name: search_words
-- The champion's words, and every word that someone has decided on.
SELECT
    word, w.origin, coalesce(w.used, false) AS used, w.count, w.cohesion, w.left_entropy,
    w.right_entropy, w.score, coalesce(w.contexts, '[]') AS contexts, d.decision, d.decided_by
FROM (SELECT * FROM dictionary_words WHERE run_id = %(run)s) w
FULL JOIN (SELECT * FROM word_decisions WHERE corpus_id = %(corpus)s) d USING (word)
WHERE strpos(lower(word), lower(%(search)s)) > 0
    AND CASE %(show)s
        WHEN 'undecided' THEN d.decision IS NULL
        WHEN 'accepted' THEN d.decision IN ('accepted', 'added')
        WHEN 'rejected' THEN d.decision = 'rejected'
        ELSE true
    END
ORDER BY w.score DESC NULLS LAST, word
LIMIT %(limit)s OFFSET %(offset)s;
