"""How a model is trained, and how it answers."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from textknn.settings.base import Settings


class Preset(NamedTuple):
    """What a method stands for. A setting of the same name overrides each field but the last."""

    selection: str = "df"
    weighting: str = "tfidf"
    """The name of a metric in `knn.methods`."""
    grouping: str = "none"
    vote: str = "weighted"
    max_features: int | None = None
    min_df: int | None = None
    max_characters: int | None = None
    character_runs: bool = False
    """Whether its weighting takes every word and runs of characters too, under any method."""


PRESETS = {
    "learned": Preset(weighting="learned", vote="sharp", max_characters=2000, character_runs=True),
    "knn": Preset(),
    "ig": Preset(selection="ig", max_features=300, min_df=4),
    "relatedness": Preset(weighting="relatedness"),
    "centroids": Preset(selection="df-chi2", max_features=8000, grouping="kmeans"),
}

# The choices that the settings offer follow from the presets. A type checker cannot work them out.
if TYPE_CHECKING:
    Method = str
    Weighting = str
else:
    Method = Literal[*PRESETS]
    Weighting = Literal[*sorted({preset.weighting for preset in PRESETS.values()})]


class TrainSettings(Settings):
    method: Method = Field(
        default="learned",
        title="Method",
        description="A preset for selection, weighting, grouping and vote.",
    )
    k: int | None = Field(
        default=None,
        ge=1,
        le=10_000,
        title="Neighbours",
        description="How many neighbours vote. Unset, it is chosen on a validation split.",
    )
    selection: Literal["df", "ig", "chi2", "df-chi2"] | None = Field(
        default=None,
        title="Selection",
        description="Rank terms by document frequency, information gain or chi-square.",
    )
    max_features: int | None = Field(
        default=None, ge=1, title="Features", description="How many of the best terms to keep."
    )
    df_features: int = Field(
        default=30_000,
        ge=1,
        title="Features before chi-square",
        description="With df-chi2, how many terms the first step keeps.",
    )
    min_df: int | None = Field(
        default=None,
        ge=1,
        title="Least document frequency",
        description="Leave out terms in fewer texts. Unset, 2, or 1 below 2,000 texts; 4 for ig.",
    )
    weighting: Weighting | None = Field(
        default=None, title="Weighting", description="How a term's count becomes its weight."
    )
    rho: float = Field(
        default=3.0,
        ge=0,
        le=1e6,
        title="Relatedness strength",
        description="How much relatedness raises a weight.",
    )
    min_paragraphs: int = Field(
        default=3,
        ge=1,
        title="Least shared paragraphs",
        description="Two words that share fewer paragraphs are not related.",
    )
    grouping: Literal["none", "chunks", "kmeans"] | None = Field(
        default=None,
        title="Grouping",
        description="Replace each class's texts by the centres of groups.",
    )
    group_size: int | None = Field(
        default=None,
        ge=1,
        title="Group size",
        description="Texts in a group. Unset, a class of n texts gets the square root of n groups.",
    )
    vote: Literal["majority", "weighted", "sharp"] | None = Field(
        default=None,
        title="Vote",
        description="Neighbours count equally, by similarity, or steeply by similarity.",
    )
    max_characters: int | None = Field(
        default=None,
        ge=1000,
        le=10**9,
        title="Characters read",
        description="Of a longer text, excerpts are read. Unset, 2,000 for learned, else all.",
    )
    self_training: bool = Field(
        default=True,
        title="Learn from unlabelled texts",
        description="Where labels are few, also learn from the surest guesses at unlabelled texts.",
    )
    encoder: str | None = Field(
        default=None,
        title="Encoder",
        description="A pretrained model that adds meaning: a Hugging Face name, or a folder.",
    )
    stop_words: str | None = Field(
        default=None,
        title="Stop words",
        description="A file of words, one a line, to use instead of the built-in list.",
    )
    extra_stop_words: str | None = Field(
        default=None, title="Extra stop words", description="A file of further words to leave out."
    )

    @field_validator("encoder", mode="before")
    @classmethod
    def _absolute_if_a_folder(cls, encoder: object) -> object:
        """Airflow's tasks run in another working folder."""
        if not encoder or not isinstance(encoder, str | Path):
            return encoder or None
        folder = Path(encoder).expanduser()
        return str(folder.resolve() if folder.is_dir() else encoder)

    @model_validator(mode="after")
    def _encoder_fits_method(self) -> Self:
        parts = self.resolved()
        if self.encoder and (parts.weighting, parts.grouping) != ("learned", "none"):
            raise ValueError("an encoder needs the method `learned`, with no grouping")
        return self

    def resolved(self) -> Self:
        """With the method's preset in place of the parts that the user left unset."""
        preset = PRESETS[self.method]._asdict()
        unset = [name for name, value in self if value is None and name in preset]
        return self.model_copy(update={name: preset[name] for name in unset})

    @property
    def character_runs(self) -> bool:
        """Whether the terms are all words and runs of characters, and not just the longer words."""
        weighting = self.resolved().weighting
        return any(p.character_runs for p in PRESETS.values() if p.weighting == weighting)


class AnswerSettings(Settings):
    min_confidence: float = Field(
        default=0.0,
        ge=0,
        le=1,
        title="Least confidence",
        description="Below this confidence the label is null.",
    )
    explain: bool = Field(
        default=False,
        title="Explain",
        description="Add the top classes, the nearest training documents and the words they share.",
    )
