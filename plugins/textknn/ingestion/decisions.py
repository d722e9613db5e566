"""What a person decides on a file: to accept one that is held, or to withdraw one that went in."""

import os
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import Any

from textknn.errors import InputError
from textknn.ingestion import publishing, sources, workers
from textknn.languages import sentence
from textknn.settings.corpus import CorpusSettings
from textknn.store import files, naming, records
from textknn.store.corpora import Corpus, lock
from textknn.store.database import Database
from textknn.store.files import FileVersion
from textknn.store.records import Changes

LIST_THEM = "`textknn files list` shows them all."


def find_versions(
    db: Database, corpus: Corpus, source: str | None, names: Sequence[str], version: int | None
) -> list[FileVersion]:
    """The versions that the user means: one by its number, or all those of some files or folders.

    A name is as `files list` shows it, or a path into the source. If the corpus has had a file of
    that name in several sources, the present one is meant.
    """
    # An ingest that is under way may be adding a version of these files.
    lock(db, corpus, "records")
    everything = files.versions(db, corpus, "published", "held", "withdrawn")
    if version is not None:
        everything = [each for each in everything if each.id == version]
        if not everything:
            raise InputError(f"{corpus.name} has no file version {version}. {LIST_THEM}")
        if not names:
            return everything
    found: dict[int, FileVersion] = {}
    by_path = _by_path(everything)
    for name in names:
        if not name:
            raise InputError(f"A file's name can't be empty. {LIST_THEM}")
        spellings = {os.path.normpath(name), os.path.abspath(name)}  # noqa: PTH100
        named = [each for path in spellings for each in by_path.get(path, [])]
        if not named:
            raise InputError(f"{corpus.name} has had no file named {name}. {LIST_THEM}")
        present = [each for each in named if each.source == source]
        found |= {each.id: each for each in present or named}
    return sorted(found.values(), key=lambda each: each.id)


def withdraw(db: Database, corpus: Corpus, versions: Sequence[FileVersion], by: str) -> Changes:
    """Leave the records as if the published versions had never come, and dismiss the held ones.

    The versions are from `find_versions`, which has taken the lock.
    """
    published = [each.id for each in versions if each.state == "published"]
    dismissed = [each.id for each in versions if each.state == "held"]
    if not published and not dismissed:
        raise InputError(f"{versions[0].name} is withdrawn already.")
    # A dismissed file stays held. Having been decided on takes it off the list of those that wait.
    files.decide(db, dismissed, "held", by)
    if not published:
        return Changes()
    with records.revising(db, corpus, published) as changes:
        files.decide(db, published, "withdrawn", by)
    # A file may have been held only because of the one that has now gone.
    for each in files.held(db, corpus):
        files.forget_seen(db, corpus, each.source, [each.name])
    if not all(each.complete for each in versions):
        files.forget_incomplete(db, corpus)
    return changes


def accept(
    db: Database,
    corpus: Corpus,
    settings: CorpusSettings,
    versions: Sequence[FileVersion],
    reading: Mapping[str, Any],
    by: str,
) -> Changes:
    """Put held files in, read with the `reading` settings. Failing those, undo a withdrawal."""
    publishing.prepare(db, corpus, settings)
    withdrawn = [each for each in versions if each.state == "withdrawn"]
    # A held version that was dismissed as part of a withdrawal stays out when that is undone.
    withdrawals = {each.decided_at for each in withdrawn}
    held = [
        each for each in versions if each.state == "held" and each.decided_at not in withdrawals
    ]
    if held:
        return _accept_held(db, corpus, settings, held, reading, by)
    if not withdrawn:
        raise InputError(f"{versions[0].name} is neither held nor withdrawn.")
    if reading:
        raise InputError("A withdrawn file comes back as it was read, so it takes no reading flag.")
    # Only each file's last withdrawal is undone, since an earlier one had its own reason.
    by_time = sorted(withdrawn, key=attrgetter("decided_at"))
    last = {each.name: each.decided_at for each in by_time}
    coming_back = [each for each in withdrawn if each.decided_at == last[each.name]]
    if not naming.label_kind(db, corpus).several and files.have_sets(db, coming_back):
        raise InputError(
            sentence(
                "%(file)s gives texts several labels, and the corpus now has one to a text. "
                "First allow several with --label-separator, and let an ingest run.",
                file=versions[0].name,
            )
        )
    restored = [each.id for each in coming_back]
    with records.revising(db, corpus, restored) as changes:
        files.decide(db, restored, "published", by)
    return changes


def _accept_held(
    db: Database,
    corpus: Corpus,
    settings: CorpusSettings,
    held: Sequence[FileVersion],
    reading: Mapping[str, Any],
    by: str,
) -> Changes:
    """Ingest held files now, without the audit. Each must be as it was when it was held."""
    with sources.opened(db, corpus, settings) as source:
        stamps = source.stamps([each.name for each in held])
        for each in held:
            if each.source != source.location or stamps.get(each.name) != each.stamp:
                raise InputError(
                    sentence(
                        "%(file)s has changed or gone since it was held. "
                        "The next ingest looks again.",
                        file=each.name,
                    )
                )
        delivery = publishing.delivery_of(
            db, corpus, source, stamps, dict.fromkeys(stamps, reading)
        )
        # A command starts no Spark, whose cores the tasks' shared driver may hold.
        with workers.Threads() as crew:
            outcome = publishing.publish(db, corpus, settings, delivery, crew, settings.day())
    if outcome.held:
        name, reason = next(iter(outcome.held.items()))
        raise InputError(
            sentence("%(file)s can't be read, and stays held: %(reason)s", file=name, reason=reason)
        )
    for version in outcome.published.values():
        files.note_acceptance(db, version, reading, by)
    return outcome.account


def _by_path(versions: Sequence[FileVersion]) -> dict[str, list[FileVersion]]:
    """The versions under each file and each folder above it, within the source and in full."""
    found: dict[str, list[FileVersion]] = {}
    for version in versions:
        for path in (version.name, os.path.normpath(f"{version.source}/{version.name}")):
            parts = path.split("/")
            for depth in range(1, len(parts) + 1):
                found.setdefault("/".join(parts[:depth]), []).append(version)
    return found
