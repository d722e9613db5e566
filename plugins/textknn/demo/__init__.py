"""The demo corpus, which is model-written and model-labelled."""

from pathlib import Path

CORPUS = Path(__file__).with_name("hotline.csv")
