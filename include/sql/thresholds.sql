-- name: threshold
SELECT target, outcome, min_confidence, answered_share, precision FROM thresholds
WHERE run_id = %(run)s;

-- name: add_threshold
INSERT INTO thresholds (run_id, target, outcome, min_confidence, answered_share, precision)
VALUES (%(run)s, %(target)s, %(outcome)s, %(min_confidence)s, %(answered_share)s, %(precision)s);

-- name: held_out_candidates
SELECT label, predicted, confidence, candidates FROM held_out_predictions WHERE run_id = %(run)s;
