-- name: dictionary
-- A word with no frequency gets just enough to beat the entries before it. So such words follow
-- the others, the shortest first.
SELECT word, frequency
FROM dictionary_words WHERE run_id = %(run)s AND (used OR split)
ORDER BY
    split, CASE WHEN split THEN count END DESC NULLS FIRST,
    CASE WHEN frequency IS NULL THEN length(word) END NULLS FIRST,
    score DESC NULLS FIRST, word COLLATE "C";

-- name: set_dictionary
UPDATE runs SET
    dictionary_words = %(dictionary_words)s, words_added = %(words_added)s,
    words_removed = %(words_removed)s, removals = %(removals)s, removals_came = %(removals_came)s,
    removals_went = %(removals_went)s, changed_share = %(changed_share)s
WHERE id = %(run)s;

-- name: word_decisions
SELECT word, decision, frequency, decided_by, decided_at FROM word_decisions
WHERE corpus_id = %(corpus)s
ORDER BY word;

-- name: decide_words
INSERT INTO word_decisions (corpus_id, word, frequency, decision, decided_by)
SELECT %(corpus)s, *, %(by)s
FROM unnest(%(words)s::text[], %(frequencies)s::bigint[], %(decisions)s::text[])
ON CONFLICT (corpus_id, word) DO UPDATE SET
    decision = excluded.decision, frequency = excluded.frequency,
    decided_by = excluded.decided_by, decided_at = now();

-- name: forget_words
DELETE FROM word_decisions WHERE corpus_id = %(corpus)s AND word = ANY(%(words)s::text[]);

-- name: add_word_changes
-- How a new champion's words and removals differ from those of the one it replaces, and why.
INSERT INTO word_changes (reign_id, word, removal, change, reason)
SELECT
    %(promotion)s, word, kind.removal, CASE WHEN kind.has THEN 'came' ELSE 'went' END,
    CASE
        WHEN %(rollback)s THEN 'rollback'
        WHEN kind.has OR n.origin <> 'discovered' THEN n.origin
        WHEN o.origin <> 'discovered' THEN 'decision withdrawn'
        WHEN NOT n.used AND NOT n.split THEN 'not accepted'
        ELSE 'no longer discovered'
    END
FROM (SELECT word, origin, used, split FROM dictionary_words WHERE run_id = %(new)s) n
FULL JOIN (
    SELECT word, origin, used, split FROM dictionary_words WHERE run_id = %(old)s
) o USING (word)
CROSS JOIN LATERAL (
    VALUES (false, n.used IS TRUE, o.used IS TRUE), (true, n.split IS TRUE, o.split IS TRUE)
) AS kind (removal, has, had)
WHERE kind.has <> kind.had;
