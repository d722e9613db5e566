"""A corpus's recipe: settled by its first files, and again only when the user changes a setting."""

import logging
from dataclasses import replace

from textknn.ingestion.arrivals import reading_digest
from textknn.readers.reading import released_recipe
from textknn.readers.recipe import Recipe
from textknn.settings.corpus import CorpusSettings
from textknn.settings.reading import ReadSettings
from textknn.store import files, label_kinds, naming
from textknn.store.corpora import Corpus
from textknn.store.database import Database

log = logging.getLogger(__name__)

# These settings change what the cells say, and leave the files' form as it is.
CONTENT_SETTINGS = ("drop_lines", "date_order", "encoding")


def current(db: Database, corpus: Corpus, settings: CorpusSettings) -> Recipe:
    """The recipe to read by. An empty one is settled by the next files that are read."""
    stored = files.stored_recipe(db, corpus)
    if stored is None:
        return Recipe()
    recipe = Recipe.from_json(stored.form)
    # Once every file is withdrawn, so is the form that they settled.
    still_holds = stored.settings == _settled_under(settings) and files.has_texts(db, corpus)
    return recipe if still_holds else Recipe(legacy=recipe.legacy)


def store(db: Database, corpus: Corpus, settings: CorpusSettings, recipe: Recipe) -> None:
    """Keep a recipe, and print it if it is new."""
    # Versions that the source no longer has stay as they were read, and may hold sets.
    if naming.label_kind(db, corpus).several and not recipe.labels.several:
        still_several = files.have_sets(db, files.versions(db, corpus, "published"))
        recipe = replace(recipe, labels=replace(recipe.labels, several=still_several))
    labels = label_kinds.united(recipe.labels, label_kinds.by_review(db, corpus))
    recipe = replace(recipe, labels=labels)
    settled = files.StoredRecipe(recipe.to_json(), _settled_under(settings))
    if settled != files.stored_recipe(db, corpus):
        log.info("The source is read as follows, from now on:\n%s", recipe)
        files.store_recipe(db, corpus, settled)


def adopt(db: Database, corpus: Corpus, settings: CorpusSettings) -> None:
    """Give a corpus that was ingested before there were recipes the one that it was read by."""
    if files.stored_recipe(db, corpus) is None and files.has_texts(db, corpus):
        names = list(files.seen(db, corpus, settings.source))
        recipe = released_recipe(settings.source, settings.part(ReadSettings), names)
        store(db, corpus, settings, recipe)


def _settled_under(settings: CorpusSettings) -> str:
    """The source, and a digest of the settings that decide its form. A change unsettles it."""
    return f"{reading_digest(settings, without=CONTENT_SETTINGS)} {settings.source}"
