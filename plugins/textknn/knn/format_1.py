"""Opening models of format 1, which left many of their values to the code of the day.

Those values are frozen here. They must never change, whatever new models are trained with.
"""

from pathlib import Path

import numpy as np

from textknn.errors import InputError
from textknn.knn.layout import Arrays, Description
from textknn.text.folding import current_folding

# Of the folding table that OpenCC 1.4.2 gives.
FOLDING_DIGEST = "de1efe62c0b2b39362a628845c2a6e0c87aa5e111aad3b0b38d9dff5c107fba1"
_TERM_RULES = {
    "longest_word": 64,
    "head": 400,
    "tail": 100,
    "edge_divisor": 6,
    "shortest_edge": 4,
    "longest_edge": 60,
}
_TAIL_DIVISOR = 6
_KIND_WEIGHTS = [0.8, 1.0, 0.4, 0.3]
_LEARNED = {"terms_kept": 128, "bonus_steepness": 3.0, "bonus_weight": 0.6}
_PRECISION = 1e6
_VOTE = {"sharpness": 4, "nearest_distance": 0.02, "tie_break": 1e-6}
_HIGHEST_CONFIDENCE = 0.9999
_CONFIDENCE_FEATURES = (
    "intercept",
    "vote_share",
    "vote_margin",
    "best_similarity",
    "vote_share_to_the_8th",
    "decision_margin",
    "decision_margin_root",
    "decision",
)


def upgraded(old: Description, arrays: Arrays, folder: str | Path) -> tuple[Description, Arrays]:
    """The same model in format 2."""
    settings = old["settings"]
    metric_values = {"tfidf": {}, "relatedness": {"rho": settings["rho"]}, "learned": _LEARNED}
    weights = dict(zip(_CONFIDENCE_FEATURES, old["tuning"]["calibration"], strict=True))
    calibration = {"weights": weights, "highest": _HIGHEST_CONFIDENCE}
    description = {
        "format": 2,
        "classes": old["classes"],
        "labels": {"several": False, "levels": False},
        "settings": settings,
        "tuning": old["tuning"] | {"calibration": calibration},
        "drop_lines": old["drop_lines"],
        "recipe": None,
        "second_opinion": None,
        "metric": {"name": settings["weighting"], "values": metric_values[settings["weighting"]]},
        "kind_weights": _KIND_WEIGHTS,
        "precision": _PRECISION,
        "shortlisting": None,
        "vote": {"rule": settings["vote"], **_VOTE},
        "analyzer": _analyzer(old["analyzer"]),
    }
    groups = {} if settings["grouping"] == "none" else _groups(arrays)
    guessed = {"model.guessed_hashes": np.empty(0, np.int64)}
    return description, arrays | _folding(folder) | groups | guessed


def _analyzer(old: Description) -> Description:
    runs, most = old["characters"], old["max_characters"]
    excerpts = None
    if most:
        head, tail = most - most // _TAIL_DIVISOR, most // _TAIL_DIVISOR
        # The ends never shrink, which leaves no room for a window.
        excerpts = {"head": head, "tail": tail, "least_head": head, "least_tail": tail, "window": 1}
    return {
        "masking": None,
        "strict_entries": False,
        "excerpts": excerpts,
        "rules": {"shortest_word": 1 if runs else 2, "character_runs": runs, **_TERM_RULES},
        "words": old["words"],
        "stop_words": old["stop_words"],
    }


def _folding(folder: str | Path) -> Arrays:
    """The table was not stored, so the installed one has to be the same."""
    folding = current_folding()
    if folding.digest != FOLDING_DIGEST:
        raise InputError(
            f"The model in {folder} has format 1, and needs the table of Simplified characters "
            "from OpenCC 1.4.2. The installed OpenCC has another, which would change its answers. "
            "Install opencc==1.4.2, or train the model again."
        )
    return {"folding.sources": folding.sources, "folding.targets": folding.targets}


def _groups(arrays: Arrays) -> Arrays:
    """The only member that is known of each group is the one that its centre is named for."""
    return {
        "groups.hashes": arrays["index.hashes"],
        "groups.centres": np.arange(len(arrays["index.hashes"])),
        "member_ids.codes": arrays["ids.codes"],
        "member_ids.offsets": arrays["ids.offsets"],
    }
