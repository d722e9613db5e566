"""Knowing a table that textknn wrote, whose answers must not be taken for a person's labels."""

from collections.abc import Sequence

from textknn.readers.names import plain_name
from textknn.readers.recipe import Recipe

# Columns that only textknn's files have together: answers, and the review queue.
_OWN_COLUMNS = (
    {"label", "confidence", "reason"},
    {"confidence", "inputlabel"},
    {"suggested", "correctlabel"},
)


def is_own_output(names: Sequence[str], recipe: Recipe) -> bool:
    """Whether `classify` or `review export` wrote a table, even if some columns were deleted."""
    plain = list(map(plain_name, names))
    if plain[:3] == ["id", "label", "confidence"] or any(own <= set(plain) for own in _OWN_COLUMNS):
        return True
    # A user's own table may have these two, but then the source's earlier ones had them as well.
    earlier = {plain_name(name) for form in recipe.tables for name in form.names}
    return bool(earlier) and "confidence" not in earlier and {"label", "confidence"} <= set(plain)
