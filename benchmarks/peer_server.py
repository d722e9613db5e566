"""The model of peer.py behind a plain FastAPI wrapper, as one would write it by hand.

    python benchmarks/peer_server.py TRAIN.jsonl PORT [--async]

It needs rjieba, scikit-learn, FastAPI and uvicorn[standard], and nothing of textknn.
"""

import argparse
import json

import uvicorn
from fastapi import FastAPI
from peer import both_ends, spaced
from pydantic import BaseModel
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC


class Question(BaseModel):
    texts: list[str]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=argparse.FileType(encoding="utf-8"))
    parser.add_argument("port", type=int)
    parser.add_argument(
        "--async",
        dest="on_the_loop",
        action="store_true",
        help="predict on the event loop, and not in FastAPI's threads",
    )
    options = parser.parse_args()
    rows = list(map(json.loads, options.train))
    model = make_pipeline(
        TfidfVectorizer(analyzer=str.split, min_df=2, sublinear_tf=True),
        LinearSVC(class_weight="balanced", random_state=0),
    )
    model.fit([spaced(both_ends(row["text"])) for row in rows], [row["label"] for row in rows])

    def predict(question: Question) -> dict[str, list[dict[str, str]]]:
        labels = model.predict([spaced(both_ends(text)) for text in question.texts])
        return {"predictions": [{"label": label} for label in labels.tolist()]}

    async def predict_on_the_loop(question: Question) -> dict[str, list[dict[str, str]]]:
        return predict(question)

    app = FastAPI()
    app.post("/v1/predict")(predict_on_the_loop if options.on_the_loop else predict)
    uvicorn.run(app, host="127.0.0.1", port=options.port, access_log=False)


if __name__ == "__main__":
    main()
