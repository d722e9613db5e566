"""Sort Chinese text into your own classes, by nearest neighbours.

    model = textknn.train("tickets.csv")
    model.predict("小区门口的路灯坏了三天").label

The names below are imported on first use, so that `import textknn` costs nothing.
"""

import gc
import importlib
from typing import TYPE_CHECKING, Any

from textknn.errors import InputError

if TYPE_CHECKING:
    from textknn.api.classifier import Classifier, Prediction, load
    from textknn.api.comparison import compare
    from textknn.api.training import train
    from textknn.api.trends import trends
    from textknn.api.words import discover, segment

__all__ = [
    "Classifier",
    "InputError",
    "Prediction",
    "compare",
    "discover",
    "load",
    "segment",
    "train",
    "trends",
]

_MODULES = {
    "Classifier": "classifier",
    "Prediction": "classifier",
    "load": "classifier",
    "compare": "comparison",
    "train": "training",
    "discover": "words",
    "segment": "words",
    "trends": "trends",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'textknn' has no attribute {name!r}")
    # Importing makes many objects and no garbage, so collections would only slow it.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return getattr(importlib.import_module(f"textknn.api.{_MODULES[name]}"), name)
    finally:
        if was_collecting:
            gc.enable()
