"""Lays out a confusion matrix so that it can be read with a hundred classes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from textknn.labels import classes_of

# A matrix draws up to this many classes, and writes counts in its cells up to the smaller number.
MOST_CLASSES = 120
MOST_WITH_COUNTS = 30
# So many columns with counts fit across a sheet of paper.
PANEL_COLUMNS = 20
# The shares of a row at which a cell turns one shade darker. Errors get a finer scale, because
# a tenth of a class gone astray is a lot.
RIGHT_SHADES = (0.3, 0.6, 0.8, 0.9)
WRONG_SHADES = (0.02, 0.05, 0.12, 0.3)

Counts = Mapping[tuple[str, str | None], int]


@dataclass(frozen=True)
class Cell:
    truth: str
    predicted: str | None
    documents: int
    share: float
    """Of the true class's documents."""

    @property
    def shade(self) -> int:
        """From 1 to 5, the darkest."""
        steps = RIGHT_SHADES if self.truth == self.predicted else WRONG_SHADES
        return 1 + sum(self.share >= step for step in steps)


class Confusion:
    """The cells that are not empty, the errors by size, and the rows and columns to draw."""

    def __init__(self, counts: Counts, sizes: Mapping[str, int] | None = None) -> None:
        """`sizes` has each class's documents, if a document can be in several of its cells."""
        support = Counter(sizes)
        if sizes is None:
            for (truth, _), documents in counts.items():
                support[truth] += documents
        self.cells = {
            pair: Cell(*pair, documents, documents / support[pair[0]])
            for pair, documents in counts.items()
            if documents
        }
        self.errors = sorted(
            (cell for cell in self.cells.values() if cell.truth != cell.predicted),
            key=lambda cell: (-cell.documents, -cell.share, cell.truth, cell.predicted or ""),
        )
        self.worst_error = {cell.truth: cell for cell in reversed(self.errors)}

        labels = sorted({label for pair in self.cells for label in pair if label is not None})
        self.dense = len(labels) > MOST_WITH_COUNTS
        self.left_out = max(0, len(labels) - MOST_CLASSES)
        if self.dense:
            labels = _confused_together(labels, self.errors)[:MOST_CLASSES]
        self.rows = [label for label in labels if support[label]]
        only_answered = [label for label in labels if not support[label]]
        self.columns: list[str | None] = [*self.rows, *only_answered]
        if any(cell.predicted is None for cell in self.errors):
            self.columns.append(None)

    def panels(self) -> Iterator[tuple[list[str], list[str | None]]]:
        """The rows and columns of each printed part. A row with no cell in a part is left out."""
        for start in range(0, len(self.columns), PANEL_COLUMNS):
            columns = self.columns[start : start + PANEL_COLUMNS]
            rows = [row for row in self.rows if any((row, each) in self.cells for each in columns)]
            if rows:
                yield rows, columns


def by_class(counts: Counts) -> Confusion:
    """The confusion of classes, from counts of whole sets.

    A class that was missed is taken for each class that was wrongly given, or else for None.
    """
    cells: Counter[tuple[str, str | None]] = Counter()
    sizes: Counter[str] = Counter()
    for (label, answer), documents in counts.items():
        true, given = classes_of(label), classes_of(answer) if answer else []
        wrong: list[str | None] = [name for name in given if name not in true]
        for name in true:
            sizes[name] += documents
            for taken_for in [name] if name in given else wrong or [None]:
                cells[name, taken_for] += documents
    return Confusion(cells, sizes)


def _confused_together(labels: list[str], errors: list[Cell]) -> list[str]:
    """Chain each class to the one it is most confused with, so errors gather by the diagonal."""
    confused: dict[str, Counter[str]] = defaultdict(Counter)
    for cell in errors:
        if cell.predicted is not None:
            confused[cell.truth][cell.predicted] += cell.documents
            confused[cell.predicted][cell.truth] += cell.documents
    waiting = dict.fromkeys(sorted(labels, key=lambda label: -confused[label].total()))
    chain: list[str] = []
    while waiting:
        nearest = confused[chain[-1]].most_common() if chain else []
        label = next((other for other, _ in nearest if other in waiting), next(iter(waiting)))
        chain.append(label)
        del waiting[label]
    return chain
