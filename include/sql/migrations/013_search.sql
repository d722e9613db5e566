-- The order of the Records page, so that its first pages are found without sorting every record.
CREATE INDEX ON records (corpus_id, day, version) WHERE until = date '9999-12-31';

-- Whether a label has a class. With levels, a path also has each path above it.
CREATE FUNCTION has_class(label text, class text, levels boolean) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    -- The first test is only there to spare most labels the other two.
    SELECT strpos(label, class) > 0 AND (
        strpos(chr(31) || label || chr(31), chr(31) || class || chr(31)) > 0
        OR levels AND strpos(chr(31) || label, chr(31) || class || ' > ') > 0
    )
$$;
