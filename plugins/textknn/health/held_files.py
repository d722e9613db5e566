"""The files that ingest has held back, each with its reason and the command that accepts it."""

from dataclasses import dataclass

from textknn.store import files
from textknn.store.corpora import Corpus
from textknn.store.database import Database
from textknn.text.shell import command_line


@dataclass(frozen=True)
class HeldFile:
    file: str
    reason: str
    command: str


def held_files(db: Database, corpus: Corpus) -> list[HeldFile]:
    return [
        HeldFile(version.name, version.reason or "", accept_command(corpus.name, version.name))
        for version in files.held(db, corpus)
    ]


def accept_command(corpus: str, file: str) -> str:
    """The command that accepts a held file, safe to paste into a shell whatever its name."""
    return command_line(["textknn", "files", "accept", "--corpus", corpus], [file])
