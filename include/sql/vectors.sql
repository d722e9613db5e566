-- name: add_run_encoder
INSERT INTO run_encoders (run_id, encoder) VALUES (%(run)s, %(encoder)s) ON CONFLICT DO NOTHING;

-- name: encoders_in_use
-- A run that was stopped leaves its vectors to the next one, until a later run has finished.
SELECT DISTINCT encoder FROM run_encoders JOIN runs r ON r.id = run_id
WHERE r.corpus_id = %(corpus)s AND (
    NOT r.pruned AND r.status <> 'skipped'
    OR NOT EXISTS (
        SELECT FROM runs WHERE corpus_id = %(corpus)s AND id > r.id AND status = 'finished'
    )
);

-- name: known_texts
SELECT text_hash FROM text_places WHERE corpus_id = %(corpus)s ORDER BY text_hash;

-- name: known_among_texts
SELECT text_hash FROM places_of(%(corpus)s, %(hashes)s::bigint[]);

-- name: try_to_lock_corpus
SELECT pg_try_advisory_xact_lock(hashtext(%(lock)s), %(corpus)s);
