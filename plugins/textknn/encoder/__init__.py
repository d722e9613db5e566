"""A pretrained encoder, which turns a text into a vector of its meaning.

Importing this package does not import torch. Only `Encoder.of` and `Encoder.encode` do.
"""

from textknn.encoder.encoder import Encoder
from textknn.encoder.vectors import VECTOR

__all__ = ["VECTOR", "Encoder"]
