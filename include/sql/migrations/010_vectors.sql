-- The encoder of each run that has one, by the name of its folder under `vectors/` in the lake.
CREATE TABLE run_encoders (
    run_id bigint NOT NULL REFERENCES runs ON DELETE CASCADE,
    encoder text NOT NULL,
    PRIMARY KEY (run_id, encoder)
);
