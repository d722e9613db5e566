"""The files that ingest has held back, each with its reason and the command that accepts it."""

import shlex
from dataclasses import dataclass

from textknn.store import files
from textknn.store.corpora import Corpus
from textknn.store.database import Database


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
    end_of_options = ["--"] if file.startswith("-") else []
    words = ["textknn", "files", "accept", "--corpus", corpus, *end_of_options, file]
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    """As `shlex.quote`, which would also quote every Chinese name."""
    latin = "".join("a" if character.isalnum() else character for character in word)
    return word if shlex.quote(latin) == latin else shlex.quote(word)
