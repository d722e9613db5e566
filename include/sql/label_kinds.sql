-- name: source_has_labels
SELECT EXISTS (SELECT FROM live_records WHERE corpus_id = %(corpus)s AND label IS NOT NULL);

-- name: kind_by_review
SELECT sets_by_review AS several, levels_by_review AS levels FROM corpora WHERE id = %(corpus)s;

-- name: kind_of_corrections
SELECT
    coalesce(bool_or(strpos(label, chr(31)) > 0), false) AS several,
    coalesce(bool_or(strpos(label, ' > ') > 0), false) AS levels
FROM corrections
WHERE corpus_id = %(corpus)s;

-- name: set_kind_by_review
-- What the source or the settings gave the recipe stays.
UPDATE corpora SET
    recipe = jsonb_set(recipe, '{labels}', jsonb_build_object(
        'several', %(several)s OR several_labels AND NOT sets_by_review
            OR coalesce(recipe -> 'label_separators' <> '[]', false),
        'levels', %(levels)s OR label_levels AND NOT levels_by_review
    )),
    sets_by_review = %(several)s, levels_by_review = %(levels)s
WHERE id = %(corpus)s;
