"""The saved form of a model: a description in JSON, and arrays by name.

Every name here, and every field's name in the parts that are stored whole, is fixed for this
format. To change one, raise FORMAT and upgrade the older form, as `format_1` does.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from textknn.encoder import Encoder
from textknn.errors import InputError
from textknn.features.analyzer import Analyzer
from textknn.features.excerpts import Excerpts
from textknn.features.rows import Rows
from textknn.features.terms import Terms
from textknn.features.tokens import TermRules
from textknn.features.weighting import Vocabulary
from textknn.knn.groups import Groups
from textknn.knn.label_sets import singletons
from textknn.knn.meaning import Meaning
from textknn.knn.methods import METRICS
from textknn.knn.metric import Metric
from textknn.knn.model import Model
from textknn.knn.naming import Naming
from textknn.knn.search import Index
from textknn.knn.second_opinion import SecondOpinion
from textknn.knn.shortlist import Shortlisting
from textknn.knn.tuning import Tuning
from textknn.knn.vote import Vote
from textknn.knn.voter import Voter
from textknn.labels import LabelKind
from textknn.text.codes import decode, encode
from textknn.text.folding import Folding
from textknn.text.personal_forms import Patterns

FORMAT = 2

Description = dict[str, Any]
Arrays = dict[str, np.ndarray]
"""Each is named for its part of the model and its field there, as in `terms.codes`."""


def disassembled(model: Model) -> tuple[Description, Arrays]:
    """A model's description and its arrays."""
    analyzer, voter = model.analyzer, model.voter
    metric_values, metric_arrays = _values_and_arrays(voter.metric)
    second_opinion, meaning_arrays = _second_opinion_parts(model)
    description = {
        "format": FORMAT,
        "classes": list(model.naming.names),
        "labels": dataclasses.asdict(model.kind),
        "settings": dict(model.settings),
        "tuning": dataclasses.asdict(model.tuning),
        "second_opinion": second_opinion,
        "drop_lines": model.drop_lines,
        "recipe": model.recipe,
        "metric": {"name": voter.metric.name, "values": metric_values},
        "kind_weights": model.vocabulary.kind_weights.tolist(),
        "precision": voter.index.precision,
        "shortlisting": voter.index.shortlisting and dataclasses.asdict(voter.index.shortlisting),
        "vote": dataclasses.asdict(voter.vote),
        "analyzer": {
            "masking": analyzer.masking._asdict() if analyzer.masking else None,
            "excerpts": analyzer.excerpts._asdict() if analyzer.excerpts else None,
            "rules": analyzer.rules._asdict(),
            "words": analyzer.words,
            "strict_entries": analyzer.strict_entries,
            "stop_words": analyzer.stop_words,
        },
    }
    parts: dict[str, Mapping[str, np.ndarray]] = {
        "model": {
            "idf": model.vocabulary.idf,
            "text_hashes": model.text_hashes,
            "guessed_hashes": model.guessed_hashes,
        },
        "terms": model.vocabulary.terms._asdict(),
        "folding": {"sources": analyzer.folding.sources, "targets": analyzer.folding.targets},
        "metric": metric_arrays,
        "meaning": meaning_arrays,
        "sets": {} if voter.sets is None else voter.sets._asdict(),
        "corrections": _corrections_part(model.corrections),
        **_index_parts(voter.index.without_hidden()),
        **_group_parts(voter.groups),
    }
    return description, {
        f"{part}.{field}": array for part in parts for field, array in parts[part].items()
    }


def _values_and_arrays(part: Metric | Meaning) -> tuple[Description, Arrays]:
    """A part's fields. Its constructor takes both kinds back as keywords."""
    fields = {field.name: getattr(part, field.name) for field in dataclasses.fields(part)}
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    return {name: value for name, value in fields.items() if name not in arrays}, arrays


def _second_opinion_parts(model: Model) -> tuple[Description | None, Arrays]:
    if (second := model.second_opinion) is None:
        return None, {}
    values, arrays = _values_and_arrays(second.meaning.only(model.voter.index.alive))
    description = {
        "encoder": dataclasses.asdict(second.encoder),
        "meaning": values,
        "tuning": dataclasses.asdict(second.tuning),
        "sure": second.sure,
    }
    return description, arrays


def _corrections_part(corrections: dict[int, int]) -> Arrays:
    if not corrections:
        return {}
    return {"hashes": np.array(list(corrections)), "labels": np.array(list(corrections.values()))}


def _index_parts(index: Index) -> dict[str, Arrays]:
    return {
        "index": {
            "shard_starts": index.shard_starts,
            "hashes": index.hashes,
            "labels": index.labels,
        },
        "ids": _strings_part(index.ids),
        **{f"shard{number}": shard._asdict() for number, shard in enumerate(index.shards)},
    }


def _group_parts(groups: Groups | None) -> dict[str, Arrays]:
    if groups is None:
        return {}
    fields = {"hashes": groups.hashes, "centres": groups.centres}
    if groups.lengths is not None:
        fields["lengths"] = groups.lengths
    return {"groups": fields, "member_ids": _strings_part(groups.ids)}


def _strings_part(strings: pa.Array) -> Arrays:
    codes, offsets = decode(strings)
    return {"codes": codes, "offsets": offsets}


def assembled(description: Description, arrays: Arrays) -> Model:
    """The inverse of `disassembled`."""
    parts: dict[str, Arrays] = {}
    for name, array in arrays.items():
        part, _, field = name.partition(".")
        parts.setdefault(part, {})[field] = array
    analyzer = description["analyzer"]
    return Model(
        settings=description["settings"],
        drop_lines=description["drop_lines"],
        recipe=description["recipe"],
        analyzer=Analyzer(
            words=analyzer["words"],
            strict_entries=analyzer.get("strict_entries", False),
            stop_words=analyzer["stop_words"],
            rules=TermRules(**analyzer["rules"]),
            excerpts=Excerpts(**analyzer["excerpts"]) if analyzer["excerpts"] else None,
            folding=Folding(**parts["folding"]),
            masking=Patterns(**analyzer["masking"]) if analyzer["masking"] else None,
        ),
        vocabulary=Vocabulary(
            Terms(**parts["terms"]), parts["model"]["idf"], np.array(description["kind_weights"])
        ),
        naming=Naming(description["classes"]),
        kind=LabelKind(**description["labels"]),
        voter=_voter(description, parts),
        tuning=Tuning.from_json(description["tuning"]),
        text_hashes=parts["model"]["text_hashes"],
        corrections=_corrections(parts.get("corrections")),
        guessed_hashes=parts["model"]["guessed_hashes"],
        second_opinion=_second_opinion(description["second_opinion"], parts),
    )


def _second_opinion(stored: Description | None, parts: dict[str, Arrays]) -> SecondOpinion | None:
    if stored is None:
        return None
    return SecondOpinion(
        Encoder(**stored["encoder"]),
        Meaning(**stored["meaning"] | parts["meaning"]),
        Tuning.from_json(stored["tuning"]),
        stored["sure"],
    )


def _corrections(part: Arrays | None) -> dict[int, int]:
    return dict(zip(part["hashes"].tolist(), part["labels"].tolist(), strict=True)) if part else {}


def _voter(description: Description, parts: dict[str, Arrays]) -> Voter:
    name, classes = description["metric"]["name"], len(description["classes"])
    if name not in METRICS:
        raise InputError(f"The model's weighting, {name!r}, is not known here. Upgrade textknn.")
    metric = METRICS[name](**description["metric"]["values"], **parts.get("metric", {}))
    shards = range(len(parts["index"]["shard_starts"]) - 1)
    index = Index(
        shards=[Rows(**parts[f"shard{number}"]) for number in shards],
        ids=encode(**parts["ids"]),
        alive=np.ones(len(parts["index"]["hashes"]), bool),
        precision=description["precision"],
        shortlisting=Shortlisting(**rules) if (rules := description["shortlisting"]) else None,
        arranged={},
        **parts["index"],
    )
    sets = Rows(**parts["sets"]) if description["labels"]["several"] else None
    # Kernels check no bounds.
    labels = singletons(classes) if sets is None else sets
    if index.labels.max() >= labels.height or labels.columns.max() >= classes:
        raise ValueError("the index has more classes")
    groups = None
    if stored := parts.get("groups"):
        ids = encode(**parts["member_ids"])
        groups = Groups(stored["hashes"], ids, stored["centres"], stored.get("lengths"))
    return Voter(metric, index, classes, Vote(**description["vote"]), groups, sets)
