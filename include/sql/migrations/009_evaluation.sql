-- The confidence from which a run's held-out answers had the corpus's target precision.
CREATE TABLE thresholds (
    run_id bigint PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    target double precision NOT NULL,
    outcome text NOT NULL CHECK (outcome IN ('reached', 'too_few', 'out_of_reach')),
    min_confidence double precision NOT NULL,
    answered_share double precision NOT NULL,
    precision double precision NOT NULL
);

-- Sets and levels. Each new column is null for a corpus with single labels.
ALTER TABLE held_out_predictions
    -- The class of a predicted set that `confidence` is of.
    ADD COLUMN best text,
    -- Each class that is given at one least confidence or another, with its confidence.
    ADD COLUMN candidates jsonb;

-- Two large sets would be too long for a B-tree.
DROP INDEX held_out_predictions_run_id_label_predicted_confidence_idx;
CREATE INDEX ON held_out_predictions (run_id, left(label, 200), left(predicted, 200), confidence);

ALTER TABLE metrics ADD COLUMN micro_f1 double precision;

-- With every path cut off at a level, over the texts that are labelled that deep. The top is 1.
CREATE TABLE level_metrics (
    run_id bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
    level integer NOT NULL,
    documents bigint NOT NULL,
    answered double precision NOT NULL,
    accuracy double precision NOT NULL,
    micro_f1 double precision NOT NULL,
    macro_f1 double precision NOT NULL,
    PRIMARY KEY (run_id, level)
);

CREATE OR REPLACE VIEW metrics_over_time AS
SELECT
    c.name AS corpus, r.id AS model_version, r.day, r.finished_at,
    r.method, r.training, m.documents AS held_out,
    m.accuracy, m.macro_precision, m.macro_recall, m.macro_f1, m.calibration_error,
    r.dictionary_words, r.words_added, r.words_removed, r.changed_share,
    d.outcome, d.reason, coalesce(h.run_id = r.id, false) AS champion,
    m.micro_f1, t.target AS target_precision, t.outcome = 'reached' AS target_reached,
    t.min_confidence, t.answered_share
FROM runs r
JOIN corpora c ON c.id = r.corpus_id
JOIN metrics m ON m.run_id = r.id
LEFT JOIN thresholds t ON t.run_id = r.id
LEFT JOIN champions h ON h.corpus_id = c.id
LEFT JOIN LATERAL (
    SELECT outcome, reason FROM decisions
    WHERE run_id = r.id AND outcome <> 'rollback' ORDER BY id DESC LIMIT 1
) d ON true;
