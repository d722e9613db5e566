-- name: todays_labels
SELECT label, todays_label(
    %(corpus)s, coalesce((SELECT naming FROM runs WHERE id = %(run)s), 0), label
) AS today
FROM unnest(%(labels)s::text[]) label;

-- name: current_naming
SELECT coalesce(max(number), 0) FROM class_changes WHERE corpus_id = %(corpus)s;

-- name: corpus_label_kind
SELECT several_labels AS several, label_levels AS levels FROM corpora WHERE id = %(corpus)s;
