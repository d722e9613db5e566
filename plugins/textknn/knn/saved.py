"""A model as a folder: `model.json`, and its arrays in `arrays.npz`. Nothing is pickled."""

import dataclasses
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from textknn.errors import InputError
from textknn.features.analyzer import Analyzer
from textknn.features.relatedness import Relatedness
from textknn.features.rows import Rows
from textknn.features.terms import Terms
from textknn.features.weighting import Vocabulary
from textknn.filesystem import list_folder, open_file
from textknn.knn.learned import Learned
from textknn.knn.model import Model
from textknn.knn.search import Index
from textknn.knn.voter import Metric, Tuning, Voter
from textknn.settings.training import TrainSettings

FORMAT = 1
DESCRIPTION, ARRAYS = "model.json", "arrays.npz"


def check_replaceable(folder: str | Path) -> None:
    """Saving replaces the whole folder, so it must hold nothing but a model."""
    try:
        others = set(list_folder(folder)) - {DESCRIPTION, ARRAYS, ".DS_Store"}
    except NotADirectoryError:
        raise InputError(f"{folder} is a file, and a model is a folder.") from None
    if others:
        raise InputError(
            f"{folder} holds {min(others)}, which is no part of a model. Choose another folder."
        )


def save_model(model: Model, folder: str | Path) -> None:
    """Write into a folder that holds no model yet."""
    index, metric = model.voter.index, model.voter.metric
    groups: dict[str, Mapping[str, Any]] = {
        "terms": model.vocabulary.terms._asdict(),
        "ids": Terms.from_arrow(index.ids)._asdict(),
        "index": {name: getattr(index, name) for name in ("shard_starts", "hashes", "labels")},
        "model": {"idf": model.vocabulary.idf, "text_hashes": model.text_hashes},
        **{f"shard{number}": shard._asdict() for number, shard in enumerate(index.shards)},
    }
    if metric:
        groups["metric"] = vars(metric) if isinstance(metric, Learned) else metric.related._asdict()
    arrays = {f"{g}.{name}": array for g, group in groups.items() for name, array in group.items()}
    description = {
        "format": FORMAT,
        "classes": model.classes,
        "settings": model.settings.model_dump(),
        "tuning": dataclasses.asdict(model.tuning),
        "drop_lines": model.drop_lines,
        "recipe": model.recipe,
        "analyzer": dataclasses.asdict(model.analyzer),
    }
    with open_file(f"{folder}/{ARRAYS}", "wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
    with open_file(f"{folder}/{DESCRIPTION}", "wb") as file:
        file.write(json.dumps(description, ensure_ascii=False, indent=1).encode())


def load_model(folder: str | Path) -> Model:
    try:
        with open_file(f"{folder}/{DESCRIPTION}", "rb") as file:
            description = json.load(file)
        if description["format"] == FORMAT:
            groups: dict[str, dict[str, np.ndarray]] = {}
            with open_file(f"{folder}/{ARRAYS}", "rb") as file, np.load(file) as arrays:
                for name, array in arrays.items():
                    group, _, part = name.partition(".")
                    groups.setdefault(group, {})[part] = array
            return _assembled(description, groups)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(f"There is no model in {folder}. `textknn train` makes one.") from None
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"The model in {folder} is damaged: {error}") from None
    raise InputError(
        f"The model in {folder} has format {description['format']}, and this textknn reads "
        f"format {FORMAT}. Upgrade textknn."
    )


def _assembled(description: dict[str, Any], groups: dict[str, dict[str, np.ndarray]]) -> Model:
    settings, classes = TrainSettings.parse(description["settings"]), description["classes"]
    metric: Metric = None
    if settings.weighting == "learned":
        metric = Learned(**groups["metric"])
    elif settings.weighting == "relatedness":
        metric = Relatedness(Rows(**groups["metric"]), settings.rho)
    shards = range(len(groups["index"]["shard_starts"]) - 1)
    index = Index(
        shards=[Rows(**groups[f"shard{number}"]) for number in shards],
        ids=Terms(**groups["ids"]).to_arrow(),
        alive=np.ones(len(groups["index"]["hashes"]), bool),
        **groups["index"],
    )
    return Model(
        settings,
        description["drop_lines"],
        Analyzer(**description["analyzer"]),
        Vocabulary(Terms(**groups["terms"]), groups["model"]["idf"]),
        classes,
        Voter(metric, index, len(classes), str(settings.vote)),
        Tuning(**description["tuning"]),
        groups["model"]["text_hashes"],
        recipe=description.get("recipe"),
    )
