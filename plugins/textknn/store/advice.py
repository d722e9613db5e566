"""What the live model has to say to someone who is about to label some texts."""

from collections.abc import Sequence
from dataclasses import dataclass

from textknn.encoder import VECTOR
from textknn.knn.inspection import nearest_others
from textknn.settings.training import AnswerSettings
from textknn.store import champions, texts, vectors
from textknn.store.corpora import Corpus
from textknn.store.database import Database


@dataclass(frozen=True)
class Likely:
    label: str
    confidence: float


@dataclass(frozen=True)
class Neighbour:
    id: str
    text_hash: int
    # As people read it.
    label: str
    similarity: float
    # Those that the two texts share.
    words: list[str]
    excerpt: str


@dataclass(frozen=True)
class Advice:
    # The model's best classes, the best first. It has none for a text with no known word.
    classes: list[Likely]
    # The most similar of the other labelled texts.
    neighbours: list[Neighbour]


def advice(
    db: Database, corpus: Corpus, hashes: Sequence[int], neighbours: bool = False
) -> dict[int, Advice]:
    """Advice on a page's worth of texts, by hash. There is none without a champion.

    It is worked out when it is asked for, so it follows each correction and nothing is stored.
    """
    live = champions.live_model(db, corpus) if hashes else None
    if live is None:
        return {}
    _, model = live
    table = vectors.with_vectors(corpus, model.encoder, texts.fetch_few(db, corpus, hashes))
    known_vectors = table[VECTOR.name] if VECTOR.name in table.column_names else None
    answers = model.answer(table["text"], AnswerSettings(explain=True), known_vectors)
    nearest = nearest_others(model, table) if neighbours else [[]] * table.num_rows
    excerpts = texts.excerpts(db, corpus, [each["text_hash"] for row in nearest for each in row])
    rows = zip(table["text_hash"].to_pylist(), answers["classes"].to_pylist(), nearest, strict=True)
    return {
        text: Advice(
            classes=[Likely(**each) for each in classes],
            neighbours=[
                Neighbour(excerpt=excerpts[each["text_hash"]], **each)
                for each in others
                if each["text_hash"] in excerpts
            ],
        )
        for text, classes, others in rows
    }
