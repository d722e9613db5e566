"""Reading the labels of one source, and settling their kind: one or several, flat or in levels."""

import itertools
import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace

import pyarrow as pa

from textknn.errors import InputError
from textknn.labels import SET_SEPARATOR, SINGLE, LabelKind, label_of, shown
from textknn.languages import sentence
from textknn.readers.files import errors_naming
from textknn.readers.joined import Finding, JoinedCells
from textknn.readers.labels import BadLabel, Origin, classes_in, speller
from textknn.readers.limits import check_class_count
from textknn.readers.mapping import Purpose
from textknn.readers.recipe import Recipe
from textknn.readers.schemas import with_labels, with_problems
from textknn.settings.reading import ReadSettings
from textknn.spool import Spool
from textknn.text.utf8 import one_array

log = logging.getLogger(__name__)

SEVERAL_LABELS = sentence("several labels")
Batch = tuple[Origin, pa.Table]


class Labeller:
    """`refused` is a live view of the files that must not count. `refusing` adds to them."""

    def __init__(
        self,
        settings: ReadSettings,
        purpose: Purpose,
        refused: Collection[str],
        refusing: Callable[[str], AbstractContextManager[None]],
    ) -> None:
        self._purpose, self._refused, self._refusing = purpose, refused, refusing
        recipe, given = purpose.recipe, settings.label_separator
        # A model's kind is what it is, whatever the flags say.
        told = [given] if given and given != "none" and not purpose.lenient else []
        self._is_several = recipe.labels.several or bool(told)
        # A corpus's first labels settle its kind, and those may come later than its first texts.
        self._is_labelled_corpus = purpose.must_fit and bool(purpose.classes)
        is_settled = purpose.lenient or recipe.legacy or self._is_labelled_corpus
        self._must_be_single = not self._is_several and (is_settled or given == "none")
        # When a form is settled anew, the classes of the old one say nothing about the cells.
        known = purpose.classes if is_settled else ()
        self._cells = JoinedCells(told or recipe.label_separators, known)
        self._files_with_sets: set[str] = set()
        self._files_with_levels: set[str] = set()
        self._classes_by_file: dict[str, set[str]] = defaultdict(set)
        self._spell = speller(())
        # All that have been read so far.
        self.classes: set[str] = set()

    def in_recipe(self, recipe: Recipe) -> Recipe:
        """The recipe, with the kind of the labels that have been read."""
        several = self._is_several or bool(self._files_with_sets.difference(self._refused))
        levels = recipe.labels.levels or bool(self._files_with_levels.difference(self._refused))
        separators = tuple(self._cells.separators) if several else ()
        return replace(recipe, labels=LabelKind(several, levels), label_separators=separators)

    def labelled(self, batches: Iterator[Batch]) -> Iterator[pa.Table]:
        """The same batches, each row with its label in place of what was written.

        They pass straight through until a cell may hold joined labels. Only the whole source can
        tell whether it does, so the batches from there on wait until it has been read.
        """
        for batch in batches:
            if self._note_cells(*batch):
                yield from self._after_the_last(itertools.chain([batch], batches))
                break
            yield from self._read(*batch)
        recipe = self.in_recipe(self._purpose.recipe)
        if recipe.labels not in (SINGLE, self._purpose.recipe.labels):
            log.info("Labels: %s", recipe.labels_in_words())

    def _note_cells(self, origin: Origin, records: pa.Table) -> bool:
        """Keep a batch's distinct label cells as evidence. True if any may hold joined labels."""
        is_pointless = self._must_be_single and not self._is_labelled_corpus
        if is_pointless or self._purpose.need == "optional":
            return False
        if origin.separator or origin.are_documents:
            return False
        with self._refusing(origin.source_file), errors_naming(origin.file):
            written = records["label"].drop_null()
            return self._cells.add(origin.source_file, written.unique().to_pylist(), len(written))
        return False

    def _after_the_last(self, batches: Iterator[Batch]) -> Iterator[pa.Table]:
        origins = []
        with Spool() as waiting:
            for origin, records in batches:
                self._note_cells(origin, records)
                origins.append(origin)
                waiting.append(records)
            accepted = {origin.source_file for origin in origins if origin.is_accepted}
            for finding in self._findings():
                for file, cell in self._cells.files_with(finding).items():
                    if file not in accepted:
                        with self._refusing(file), errors_naming(file):
                            raise self._error(finding, cell)
            for origin, records in zip(origins, waiting.drain(), strict=True):
                yield from self._read(origin, records)

    def _findings(self) -> list[Finding]:
        """Settle what joins labels, and give the findings that stop a file from being read."""
        if not self._must_be_single:
            return self._cells.settle(self._refused)
        return self._cells.findings(self._refused, unless_usual=self._purpose.recipe.legacy)

    def _error(self, finding: Finding, cell: str) -> InputError:
        if finding.is_sure:
            return _not_single(repr(cell), finding.separator)
        return InputError(
            sentence(
                "the label %(label)s could be one class, or several joined by %(separator)s. "
                "Choose with --label-separator %(separator)s or --label-separator none",
                label=repr(cell),
                separator=repr(finding.separator),
            )
        )

    def _read(self, origin: Origin, records: pa.Table) -> Iterator[pa.Table]:
        """The batch with its labels, or nothing if its file is refused."""
        file = origin.source_file
        if file in self._refused:
            return
        if file not in self._classes_by_file:
            # Within a file labels stay as typed. The earlier files' are known classes.
            self._spell = speller(self.classes.union(self._purpose.classes))
        if origin.has_levels:
            self._files_with_levels.add(file)
        with self._refusing(file), errors_naming(origin.file):
            records = self._with_labels(origin, records)
            if not origin.are_documents:
                check_class_count(len(self._classes_by_file[file]))
        if file not in self._refused:
            yield records

    def _with_labels(self, origin: Origin, records: pa.Table) -> pa.Table:
        """Each distinct written label is read once, for all the rows that have it."""
        encoded = one_array(records["label"]).dictionary_encode()
        labels: list[str | None] = []
        problems: list[str | None] = []
        for written in encoded.dictionary.to_pylist():
            try:
                labels.append(self._label(written, origin))
                problems.append(None)
            except BadLabel as problem:
                labels.append(None)
                problems.append(str(problem))
        records = with_labels(records, pa.array(labels, pa.string()).take(encoded.indices))
        # A text that is to be classified is of use whatever its label.
        if any(problems) and not self._purpose.keep_columns:
            return with_problems(records, pa.array(problems, pa.string()).take(encoded.indices))
        return records

    def _label(self, written: str, origin: Origin) -> str | None:
        if self._must_be_single and not origin.class_names and self._cells.is_class(written):
            classes = [written]  # Whatever it looks like, it has been a class as it stands.
        else:
            divide = self._cells.divider(origin.separator, is_cell=not origin.are_documents)
            classes = classes_in(written, divide, origin.class_names)
        is_counted = self._purpose.need != "optional"
        if is_counted and not origin.are_documents:
            classes = list(map(self._spell, classes))
        label = label_of(classes)
        if label and SET_SEPARATOR in label:
            self._note_set(label, origin)
        if is_counted:
            self._classes_by_file[origin.source_file].update(classes)
            self.classes.update(classes)
        return label

    def _note_set(self, label: str, origin: Origin) -> None:
        """A set makes the source one of sets. If that can't be, its file or row is at fault."""
        if not self._must_be_single:
            self._files_with_sets.add(origin.source_file)
            return
        is_expected = origin.is_accepted or origin.separator or self._purpose.recipe.legacy
        if self._is_labelled_corpus and not is_expected:
            raise _not_single(repr(shown(label)), "|")
        raise BadLabel(SEVERAL_LABELS)


def _not_single(example: str, separator: str) -> InputError:
    return InputError(
        sentence(
            "it gives a text several labels, such as %(example)s, and this corpus has one "
            "label to a text. Mend it, or allow several with `textknn corpus set NAME "
            "--label-separator %(separator)s`",
            example=example,
            separator=repr(separator),
        )
    )
