-- name: search_words
-- A version's words and removals, and every word that someone has decided on.
-- The word that was searched for comes first, then new words, then removals.
WITH listed AS (
    SELECT
        coalesce(w.word, d.word) AS word, coalesce(w.spelling, d.word) AS spelling, w.origin,
        coalesce(w.used, false) AS used, coalesce(w.split, false) AS split, w.rule, w.count,
        w.cohesion, w.left_entropy, w.right_entropy, w.score,
        coalesce(w.contexts, '[]') AS contexts, d.decision, d.decided_by
    FROM (SELECT * FROM dictionary_words WHERE run_id = %(run)s) w
    FULL JOIN (SELECT * FROM word_decisions WHERE corpus_id = %(corpus)s) d ON d.word = w.spelling
)
SELECT * FROM listed
WHERE (strpos(spelling, %(spelling)s) > 0 OR strpos(word, %(typed)s) > 0)
    AND (NOT %(whole)s OR spelling = %(spelling)s OR word = %(typed)s)
    AND CASE %(show)s
        WHEN 'undecided' THEN decision IS NULL AND rule IS NULL
        WHEN 'removals' THEN decision IS NULL AND rule IS NOT NULL
        WHEN 'accepted' THEN decision IN ('accepted', 'added')
        WHEN 'rejected' THEN decision = 'rejected'
        ELSE true
    END
ORDER BY
    spelling <> %(spelling)s, rule IS NOT NULL, CASE WHEN rule IS NOT NULL THEN count END DESC,
    score DESC NULLS LAST, word COLLATE "C"
LIMIT %(limit)s OFFSET %(offset)s;

-- name: dictionary_entries
-- An overruled proposal is in both lists: in discovery's, and in the one that it has gone to.
SELECT
    w.word, w.spelling, w.origin, w.used, w.split, w.rule, w.count, w.cohesion, w.left_entropy,
    w.right_entropy, w.score, w.contexts, d.decision, d.decided_by
FROM dictionary_words w
JOIN runs r ON r.id = w.run_id
LEFT JOIN word_decisions d ON d.corpus_id = r.corpus_id AND d.word = w.spelling
WHERE w.run_id = %(run)s AND (NOT %(undecided)s OR d.decision IS NULL)
    AND CASE
        WHEN %(removals)s THEN w.split OR w.rule IS NOT NULL
        ELSE w.used OR (w.rule IS NULL AND w.score IS NOT NULL)
    END
ORDER BY
    CASE WHEN %(removals)s THEN w.count END DESC NULLS FIRST, w.score DESC NULLS FIRST,
    w.word COLLATE "C"
LIMIT %(limit)s;

-- name: discovered_words
SELECT word FROM dictionary_words WHERE run_id = %(run)s AND rule IS NULL AND score IS NOT NULL
ORDER BY score DESC, word COLLATE "C";

-- name: word_history
SELECT w.removal, w.change, w.reason, g.run_id AS model_version, r.day
FROM word_changes w
JOIN reigns g ON g.id = w.reign_id
JOIN runs r ON r.id = g.run_id
WHERE g.corpus_id = %(corpus)s AND w.word = ANY(%(words)s::text[])
ORDER BY g.id, w.change DESC;
