-- Each end of the hold that a rollback puts on promotion. The promotion log shows them.
CREATE TABLE resumptions (
    corpus_id integer NOT NULL REFERENCES corpora ON DELETE CASCADE,
    -- The champion that had been held.
    run_id bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
    reason text NOT NULL,
    resumed_by text NOT NULL,
    resumed_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX ON resumptions (corpus_id);
