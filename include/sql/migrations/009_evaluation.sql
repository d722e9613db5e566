-- The confidence from which a run's held-out answers had the corpus's target precision.
CREATE TABLE thresholds (
    run_id bigint PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    target double precision NOT NULL,
    outcome text NOT NULL CHECK (outcome IN ('reached', 'too_few', 'out_of_reach')),
    min_confidence double precision NOT NULL,
    answered_share double precision NOT NULL,
    precision double precision NOT NULL
);
