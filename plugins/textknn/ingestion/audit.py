"""Which staged files would do harm, and why. Those are held, and the others go in."""

from collections.abc import Collection, Iterator

from textknn.ingestion.reused_ids import reusing_ids
from textknn.ingestion.staging import Delivery, Staged
from textknn.labels import shown
from textknn.languages import sentence
from textknn.settings.corpus import CorpusSettings
from textknn.store import files
from textknn.store.corpora import Corpus
from textknn.store.database import Database

# A few records may well move to a new class. This many, and most of a file's, need a look.
LEAST_RELABELLED = 20

# Each file's name, with why it is held.
Findings = Iterator[tuple[str, str]]


def harmful_files(
    db: Database,
    corpus: Corpus,
    settings: CorpusSettings,
    delivery: Delivery,
    staged: Staged,
    gone: Collection[str],
) -> dict[str, str]:
    """The reason to hold each of some files. An accepted one is held only if it can't be read.

    Of several reasons for one file, the last is given.
    """
    findings = [
        *_changing_labels(settings, delivery, staged),
        *_withdrawn_before(db, corpus, settings.source, delivery, staged, gone),
        *_unusable(settings.source, delivery, staged),
    ]
    reasons = {name: reason for name, reason in findings if name not in delivery.accepted}
    reasons |= staged.refused
    return reasons | reusing_ids(db, corpus, settings.source, delivery, staged, set(reasons))


def _changing_labels(settings: CorpusSettings, delivery: Delivery, staged: Staged) -> Findings:
    """The files that would wipe out labels, as a placeholder or the wrong column does."""
    for file in staged.rows.replacing_classes(staged.classes):
        is_many = file.relabelled >= LEAST_RELABELLED and 2 * file.relabelled > file.known
        if is_many and file.name not in delivery.reread:
            yield (
                file.name,
                sentence(
                    "it would relabel %(count)s records with classes that the corpus does not "
                    "have, such as %(example)s",
                    count=f"{file.relabelled:,}",
                    example=repr(shown(file.example or "")),
                ),
            )
    if delivery.reread and settings.label_column != "none":
        for name in staged.rows.losing_labels(delivery.reread.values()):
            yield (
                name,
                sentence("the new settings find no label in it. It stays as it was read before"),
            )


def _withdrawn_before(
    db: Database,
    corpus: Corpus,
    source: str,
    delivery: Delivery,
    staged: Staged,
    gone: Collection[str],
) -> Findings:
    """The files that were withdrawn, and have been sent again or renamed."""
    if delivery.source.has_increments:
        # An increment also changes when one of its rows is updated and leaves. That mends nothing.
        last = files.versions(
            db, corpus, "published", "withdrawn", source=source, names=delivery.stamps, last=True
        )
        for each in last:
            if each.state == "withdrawn":
                yield (
                    each.name,
                    sentence(
                        "it has changed since its version %(version)s was withdrawn",
                        version=each.id,
                    ),
                )
    for name, version in staged.rows.like_withdrawn(source, delivery.stamps).items():
        yield (
            name,
            sentence(
                "it still has every row of its version %(version)s, which was withdrawn",
                version=version,
            ),
        )
    if gone:
        withdrawn = files.versions(db, corpus, "withdrawn", source=source, names=gone)
        former_names = {version.stamp: version.name for version in withdrawn}
        for name, stamp in delivery.stamps.items():
            if stamp in former_names:
                yield (
                    name,
                    sentence(
                        "it is %(file)s, which was withdrawn, under a new name",
                        file=former_names[stamp],
                    ),
                )


def _unusable(source: str, delivery: Delivery, staged: Staged) -> Findings:
    """The files with few usable rows, or none where there were some."""
    for name, records in staged.rows.emptied(source, delivery.stamps).items():
        yield (
            name,
            sentence(
                "it has no rows now, so the %(count)s records that it gave would go",
                count=f"{records:,}",
            ),
        )
    for file in staged.rows.mostly_unusable():
        yield (
            file.name,
            sentence(
                "it is mostly unusable: %(set_aside)s of %(read)s were set aside, "
                "most of them for: %(reason)s",
                set_aside=f"{file.set_aside:,}",
                read=f"{file.read:,}",
                reason=file.problem,
            ),
        )
