"""Loading a corpus's model once a page has been sent, so that the next page does not wait."""

from contextlib import suppress

from textknn.api import texts
from textknn.errors import InputError
from textknn.store import champions
from textknn.store.corpora import Corpus
from textknn.store.database import connect


def warm_up(corpus: Corpus, with_encoder: bool = False) -> None:
    """Load the live model and the compiled code.

    An encoder is too large to load before it is known to be needed, so a model that has one is
    left alone unless `with_encoder` is set.
    """
    # A page that needs the model reports these.
    with suppress(InputError, OSError), connect() as db:
        live = champions.live_model(db, corpus)
        if live is None:
            return
        _, model = live
        if with_encoder or not model.encoder:
            texts.warm_up(model)
