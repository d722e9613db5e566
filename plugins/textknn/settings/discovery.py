"""How new words are discovered."""

from typing import Literal

from pydantic import Field

from textknn.settings.base import Settings


class DiscoverySettings(Settings):
    ranking: Literal["learned", "thresholds"] = Field(
        "learned",
        title="Ranking of new words",
        description="Learn from the dictionary what a word looks like, or use plain thresholds.",
    )
    top: int | None = Field(
        None,
        ge=1,
        title="Number of new words",
        description="Take this many of the best words. Unset, take those that are safe to add.",
    )
    remove_words: bool = Field(
        True,
        title="Remove wrong joins",
        description="Also split what jieba joins wrongly. Not with thresholds, nor with top.",
    )
    min_word_count: int | None = Field(
        None,
        ge=2,
        title="Least count of a new word",
        description="Unset, 6 with thresholds, and otherwise 3 to 7 by the size of the corpus.",
    )
    min_cohesion: float = Field(
        1000.0,
        ge=0,
        title="Cohesion threshold",
        description="With thresholds, a word is more than this many times likelier than chance.",
    )
    min_freedom: float = Field(
        0.5,
        ge=0,
        title="Freedom threshold",
        description="The entropy of a word's neighbours is above this, on each side.",
    )
    word_contexts: int = Field(
        3, ge=0, le=20, title="Contexts", description="How many examples to keep of each new word."
    )
    sample_characters: int = Field(
        20_000_000,
        ge=1000,
        le=1_000_000_000,
        title="Sample for the learned ranking",
        description="The learned ranking finds its candidates in at most this much of the text.",
    )
