"""Whether a cell such as 供水#噪音 is several labels, or one class like 灾害/意外.

It is several if its parts are themselves labels, as the source's other cells show.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from textknn.labels import levels_of
from textknn.readers.labels import NEXT_LEVEL, is_label, items_of
from textknn.readers.limits import check_class_count

# Once one of these is found to join labels, it divides every cell that has it.
PLAIN_SEPARATORS = tuple("|｜#,，;；\n")
# Of those, the ones that are not punctuation.
_MARKS = tuple("|｜#")
# Names often hold these, so they divide only a cell that has a known label for a part.
NAME_SEPARATORS = tuple("、/+& \u3000")
_ANY_SEPARATOR = re.compile("|".join(map(re.escape, PLAIN_SEPARATORS + NAME_SEPARATORS)))
# Of the distinct cells that have a separator, the share whose parts are all labels.
SURE_SHARE, DOUBTFUL_SHARE = 0.5, 0.2
# In fewer rows than this, the parts of a joined cell may well never come alone.
FEW_ROWS = 200
# Where classes are paths, more than this share of them have the separator.
PATHS_SHARE = 1 / 3
# These are found at every level of a hierarchy.
_CATCH_ALLS = {"其他", "其它", "other", "Other", "others", "Others"}
# As Spark and Postgres write an array.
_BRACKETED = re.compile(r"\[([^\[\]]*)\]|\{([^{}]*)\}")


class Finding(NamedTuple):
    """A separator that joins labels or may do so, and the cells that suggest it."""

    separator: str
    cells: list[str]
    is_sure: bool


class JoinedCells:
    """The distinct label cells of a source's files, and what is known to divide them."""

    def __init__(self, separators: Iterable[str], classes: Collection[str]) -> None:
        self.separators = list(separators)
        self._classes = {*classes, *(name for path in classes for name in levels_of(path))}
        # The names that are known to be one label, and so are never divided further.
        self._names = set(self._classes)
        self._cells: dict[str, set[str]] = defaultdict(set)
        self._first_parts: dict[str, set[str]] = defaultdict(set)
        self._rows: Counter[str] = Counter()

    def is_class(self, name: str) -> bool:
        """Whether a name was known as a class before this source was read."""
        return name in self._classes

    def add(self, file: str, written: Iterable[str], rows: int) -> bool:
        """Take in the written labels of so many of a file's rows. True if any may need dividing."""
        self._rows[file] += rows
        cells = set()
        for cell in {cell for label in written for cell in label.split(NEXT_LEVEL)}:
            if (items := items_of(cell)) is not None:
                self._names.update(items)
            elif cell not in self._classes:
                cells.add(cell)
        self._cells[file] |= cells
        # However the cells are divided, there are this many classes. So a column of texts that was
        # taken for the labels is refused without reading on.
        self._first_parts[file].update(_ANY_SEPARATOR.split(cell)[0] for cell in cells)
        check_class_count(len(self._first_parts[file]))
        is_array = _BRACKETED.fullmatch
        return any(_ANY_SEPARATOR.search(cell) or is_array(cell) for cell in cells)

    def findings(self, left_out: Collection[str], unless_usual: bool) -> list[Finding]:
        """What may join labels. With `unless_usual`, not what joins the known classes too."""
        usual = _findings(self._classes, set()) if unless_usual else []
        found = _findings(self._all_cells(left_out), self._names)
        return [each for each in found if each.separator not in {old.separator for old in usual}]

    def settle(self, left_out: Collection[str]) -> list[Finding]:
        """Add the separators that surely join labels, and give those that remain in doubt."""
        cells = self._all_cells(left_out)
        while True:
            plain = [each for each in self.separators if each not in NAME_SEPARATORS]
            parts = {part for cell in cells for part in _divided(cell, plain, set())}
            found = _findings(parts, self._names)
            found = [each for each in found if each.separator not in self.separators]
            if not (sure := [each.separator for each in found if each.is_sure]):
                break
            self.separators.append(sure[0])
        labels = parts | self._names
        self._names |= {part for part in parts if not self._has_a_label_inside(part, labels)}
        rows = sum(count for file, count in self._rows.items() if file not in left_out)
        if not found and not self.separators and rows < FEW_ROWS:
            return _rarely_joined(cells)
        return found

    def files_with(self, finding: Finding) -> dict[str, str]:
        """The files that have any of a finding's cells, each with the first of them."""
        pattern = re.compile("|".join(map(re.escape, finding.cells)))
        found = {file: sorted(filter(pattern.search, cells)) for file, cells in self._cells.items()}
        return {file: cells[0] for file, cells in found.items() if cells}

    def divider(self, given: str | None, is_cell: bool) -> Callable[[str], list[str]]:
        """What gives a cell's labels. A folder's name is divided only by a `given` separator."""
        if given and given != "none":
            return lambda cell: _parts(cell, given)
        separators = self.separators if is_cell and not given else []
        return lambda cell: _divided(cell, separators, self._names)

    def _all_cells(self, left_out: Collection[str]) -> set[str]:
        return {cell for file in self._cells if file not in left_out for cell in self._cells[file]}

    def _has_a_label_inside(self, cell: str, labels: set[str]) -> bool:
        """Whether a cell starts or ends with a label, up to one of the separators."""
        for separator in self.separators:
            parts = _parts(cell, separator)
            ends = (end for at in range(1, len(parts)) for end in (parts[:at], parts[at:]))
            if labels.intersection(map(separator.join, ends)):
                return True
        return False


def _findings(cells: set[str], names: set[str]) -> list[Finding]:
    labels = names.union(map(_unbracketed, cells))
    separators = PLAIN_SEPARATORS + NAME_SEPARATORS
    return list(filter(None, (_finding(separator, cells, labels) for separator in separators)))


def _finding(separator: str, cells: set[str], labels: set[str]) -> Finding | None:
    divisions = {cell: _parts(cell, separator) for cell in cells if separator in cell}
    joined = {cell: parts for cell, parts in divisions.items() if len(parts) > 1}
    is_plain = separator in PLAIN_SEPARATORS
    if is_plain:
        # Some exports put the separator after every label, so that one alone is 供水| or #供水#.
        labels = labels | {parts[0] for parts in divisions.values() if len(parts) == 1}
    else:
        joined = {cell: parts for cell, parts in joined.items() if labels.intersection(parts)}
    # 供水/其他 is as likely a path as a set, so other cells decide if there are any.
    telling = {cell: parts for cell, parts in joined.items() if parts[-1] not in _CATCH_ALLS}
    joined = telling or joined
    of_labels = [cell for cell, parts in joined.items() if labels.issuperset(parts)]
    if len(of_labels) > DOUBTFUL_SHARE * len(joined):
        # One class called 咨询/建议 may well stand beside 咨询 and 建议.
        is_sure = len(of_labels) > SURE_SHARE * len(joined) and (is_plain or len(of_labels) > 1)
        return Finding(separator, of_labels, is_sure)
    unlike_paths = _unlike_paths(joined, labels) if is_plain else []
    if len(unlike_paths) > DOUBTFUL_SHARE * len(joined):
        return Finding(separator, unlike_paths, is_sure=False)
    return None


def _rarely_joined(cells: set[str]) -> list[Finding]:
    """The plain separators that only a few cells have, which is all that a small source shows.

    Names such as Arts, Crafts hold punctuation, so that counts only beside a part that comes alone.
    """
    findings = []
    for separator in PLAIN_SEPARATORS:
        divisions = {cell: _parts(cell, separator) for cell in cells}
        joined = [cell for cell, parts in divisions.items() if len(parts) > 1]
        has_a_label = any(cells.intersection(divisions[cell]) for cell in joined)
        is_rare = 0 < len(joined) <= PATHS_SHARE * len(cells)
        if is_rare and (has_a_label or separator in _MARKS):
            findings.append(Finding(separator, joined, is_sure=False))
    return findings


def _unlike_paths(joined: dict[str, list[str]], labels: set[str]) -> list[str]:
    """The cells with a later part that also comes first, or alone. A path's lower levels don't.

    This is the only sign of sets in a source where few labels come alone.
    """
    leading = (labels | {parts[0] for parts in joined.values()}) - _CATCH_ALLS
    return [
        cell for cell, (first, *later) in joined.items() if leading.intersection(later) - {first}
    ]


def _divided(cell: str, separators: Collection[str], names: set[str]) -> list[str]:
    parts = [cell]
    for separator in separators:
        if separator not in NAME_SEPARATORS:
            parts = [name for part in parts for name in _parts(part, separator)]
    for separator in separators:
        if separator in NAME_SEPARATORS:
            parts = [name for part in parts for name in _around_names(part, separator, names)]
    return parts


def _around_names(cell: str, separator: str, names: set[str]) -> list[str]:
    """Divide by a separator that names may hold too: 灾害/意外/供水 is 灾害/意外 and 供水."""
    parts, labels = _parts(cell, separator), []
    while parts:
        ends = range(len(parts), 1, -1)
        end = next((end for end in ends if separator.join(parts[:end]) in names), 1)
        labels.append(separator.join(parts[:end]))
        parts = parts[end:]
    return [cell] if cell in names else labels


def _parts(cell: str, separator: str) -> list[str]:
    parts = (part.strip() for part in _unbracketed(cell).split(separator))
    return list(filter(is_label, parts))


def _unbracketed(cell: str) -> str:
    inside = _BRACKETED.fullmatch(cell)
    return (inside[1] or inside[2] or "") if inside else cell
