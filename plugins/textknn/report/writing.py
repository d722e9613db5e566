"""The report: one HTML file that can be forwarded. It needs neither Airflow nor Postgres."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from textknn.atomic import atomic_file
from textknn.knn.metrics import Metrics
from textknn.report.rendering import render
from textknn.text.personal import mask_text

TopFeatures = Mapping[str, Sequence[tuple[str, float]]]


def write_report(
    path: str | Path,
    metrics: Metrics,
    top_features: TopFeatures,
    *,
    title: str,
    details: Mapping[str, object],
    examples: Iterable[Mapping[str, Any]] | None = None,
) -> None:
    """Write the report, which holds no document's text unless `examples` are given.

    `details` are shown under the title. `examples` are misclassified documents, each with an
    id, text, label, predicted and confidence.
    """
    html = report_html(metrics, top_features, title=title, details=details, examples=examples)
    with atomic_file(path) as file:
        file.write(html.encode())


def report_html(
    metrics: Metrics,
    top_features: TopFeatures,
    *,
    title: str,
    details: Mapping[str, object],
    examples: Iterable[Mapping[str, Any]] | None = None,
) -> str:
    """What `write_report` writes. Personal numbers in the examples are masked."""
    mistakes = [{**example, "text": mask_text(example["text"] or "")} for example in examples or ()]
    mistakes.sort(key=lambda example: -(example["confidence"] or 0))
    return render(
        "textknn.report",
        "report.html",
        title=title,
        details=details,
        metrics=metrics,
        top_features=top_features,
        cell_url=None,
        examples=mistakes,
    )
