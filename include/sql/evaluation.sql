-- name: carry_misses
-- A corrected text trains, so it leaves the held-out set. If it left as a miss it still counts as
-- one, or correcting the errors would raise the score. A merge of its two classes ends that.
-- It takes the names that the run started with, which all of the run's other labels have.
INSERT INTO held_out_predictions (run_id, text_hash, id, label, predicted, confidence)
SELECT r.id, k.text_hash, k.id, miss.label, miss.predicted, k.missed_confidence
FROM runs r
JOIN corrections k ON k.corpus_id = r.corpus_id
CROSS JOIN LATERAL (
    SELECT
        todays_label(k.corpus_id, k.missed_naming, k.missed_label, r.naming) AS label,
        todays_label(k.corpus_id, k.missed_naming, k.missed_predicted, r.naming) AS predicted
) miss
WHERE r.id = %(run)s AND miss.label IS NOT NULL AND miss.label IS DISTINCT FROM miss.predicted
    AND EXISTS (
        SELECT FROM records
        WHERE corpus_id = k.corpus_id AND text_hash = k.text_hash AND day <= r.day
    )
    -- Once a merge is undone, nobody knows which of its classes the text was said to have.
    AND NOT EXISTS (
        SELECT FROM class_changes change
        JOIN class_changes undo ON undo.corpus_id = change.corpus_id AND undo.undoes = change.number
        CROSS JOIN unnest(string_to_array(miss.label, chr(31))) class
        WHERE change.corpus_id = k.corpus_id AND change.kind = 'merge' AND undo.number <= r.naming
            AND int4range(change.number, undo.number) @> k.missed_naming
            AND starts_with(class || ' > ', change.new_name || ' > ')
    )
ON CONFLICT DO NOTHING;

-- name: held_out_answers
SELECT text_hash, label, predicted, confidence, best FROM held_out_predictions
WHERE run_id = %(run)s
ORDER BY text_hash;

-- name: add_metrics
INSERT INTO metrics (
    run_id, documents, accuracy, macro_precision, macro_recall, macro_f1, calibration_error,
    coverage, micro_f1
)
VALUES (
    %(run)s, %(documents)s, %(accuracy)s, %(macro_precision)s, %(macro_recall)s, %(macro_f1)s,
    %(calibration_error)s, %(coverage)s, %(micro_f1)s
);

-- name: metrics
SELECT
    documents, accuracy, macro_precision, macro_recall, macro_f1, calibration_error, coverage,
    micro_f1
FROM metrics
WHERE run_id = %(run)s;

-- name: class_metrics
SELECT label, support, precision, recall, f1 FROM class_metrics WHERE run_id = %(run)s
ORDER BY label;

-- name: level_metrics
SELECT level, documents, answered, accuracy, micro_f1, macro_f1 FROM level_metrics
WHERE run_id = %(run)s
ORDER BY level;

-- name: confusion
SELECT label, predicted, documents FROM confusion WHERE run_id = %(run)s;

-- name: run_facts
SELECT
    c.name AS corpus, r.day, r.method, r.pruned, r.training, r.held_out, r.unlabelled,
    r.conflicting, r.dictionary_words, r.words_added, r.words_removed, r.removals,
    r.removals_came, r.removals_went, r.changed_share, r.features,
    r.tuned, r.top_features, r.trial, r.forced, r.overrides,
    (
        SELECT reason FROM decisions
        WHERE run_id = r.id AND outcome <> 'rollback' ORDER BY id DESC LIMIT 1
    ) AS decision
FROM runs r
JOIN corpora c ON c.id = r.corpus_id
WHERE r.id = %(run)s;

-- name: cell_documents
SELECT p.id, p.text_hash, p.confidence
FROM held_out_predictions p
JOIN runs r ON r.id = p.run_id
WHERE p.run_id = %(run)s AND r.corpus_id = %(corpus)s AND p.label = %(truth)s
    AND p.predicted IS NOT DISTINCT FROM %(predicted)s
    AND NOT EXISTS (SELECT FROM erasures WHERE corpus_id = r.corpus_id AND text_hash = p.text_hash)
    -- The index has only the start of each label.
    AND left(p.label, 200) = left(%(truth)s, 200)
    AND (
        left(p.predicted, 200) = left(%(predicted)s, 200)
        OR left(p.predicted, 200) IS NULL AND %(predicted)s::text IS NULL
    )
ORDER BY p.confidence DESC, p.text_hash
LIMIT %(limit)s OFFSET %(offset)s;
