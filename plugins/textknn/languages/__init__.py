"""The languages of the pages and the report: English, and a folder of .po files for each other.

Code that writes for a page calls `_` or `ngettext`, which answer in the reader's language. Code
further down calls `sentence`, since Postgres, the logs and the commands keep to English.
"""

from textknn.languages.choice import ENGLISH, LANGUAGES, Language, current, preferred, speaking
from textknn.languages.messages import N_, _, ngettext, pgettext
from textknn.languages.sentences import sentence, translated

__all__ = [
    "ENGLISH",
    "LANGUAGES",
    "N_",
    "Language",
    "_",
    "current",
    "ngettext",
    "pgettext",
    "preferred",
    "sentence",
    "speaking",
    "translated",
]
