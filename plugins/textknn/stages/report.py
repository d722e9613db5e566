"""Write a retraining's report, from the results that the Model page shows too."""

from dataclasses import dataclass

from textknn.knn.metrics import Metrics
from textknn.knn.target_precision import Threshold
from textknn.labels import SINGLE
from textknn.languages import _, speaking, translated
from textknn.report.writing import TopFeatures, write_report
from textknn.settings.site import SiteSettings
from textknn.store import corpora, evaluation, runs, thresholds
from textknn.store.database import Database, connect


@dataclass(frozen=True)
class EvaluatedRun:
    corpus: str
    version: int
    pruned: bool
    metrics: Metrics
    top_features: TopFeatures
    details: dict[str, object]

    @property
    def title(self) -> str:
        return _("%(corpus)s, model %(version)s", corpus=self.corpus, version=self.version)


def run(run_id: int) -> str | None:
    """Write a retraining's report into the lake, and say where.

    None if the run was never evaluated, or has been pruned.
    """
    with speaking(SiteSettings.load().report_language), connect() as db:
        facts = evaluation.facts(db, run_id)
        if facts is None:
            return None
        corpus = corpora.find(db, facts.corpus)
        # An erasure or a purge between reading and writing would leave its terms in the file.
        corpora.lock(db, corpus, "gate")
        found = evaluated_run(db, run_id)
        if found is None or found.pruned:
            return None
        location = corpus.report_location(run_id)
        write_report(
            location, found.metrics, found.top_features, title=found.title, details=found.details
        )
        evaluation.report_written(db, run_id)
    return location


def evaluated_run(db: Database, run_id: int) -> EvaluatedRun | None:
    """All that the report shows of a run, or None if it has not been evaluated."""
    facts, metrics = evaluation.facts(db, run_id), evaluation.metrics(db, run_id)
    if facts is None or metrics is None:
        return None
    return EvaluatedRun(
        corpus=facts.corpus,
        version=run_id,
        pruned=facts.pruned,
        metrics=metrics,
        top_features=facts.top_features or {},
        details=_details(facts, runs.load_run(db, run_id), thresholds.stored(db, run_id)),
    )


def _details(
    facts: evaluation.RunFacts, run: runs.Run, threshold: Threshold | None
) -> dict[str, object]:
    """The facts under the title, by their headings, in the current language."""
    change = None
    if facts.changed_share is not None:
        change = _(
            "new words %(words)s, removals %(removals)s, %(share)s of tokens affected",
            words=f"+{facts.words_added:,} −{facts.words_removed:,}",
            removals=f"+{facts.removals_came or 0:,} −{facts.removals_went or 0:,}",
            share=f"{facts.changed_share:.2%}",
        )
    labelled = facts.training + facts.held_out
    live = _("learnt from all %(count)s labelled documents", count=f"{labelled:,}")
    if run.scored_model == runs.LIVE:
        live = _("the scored one, without the held-out documents")
    return {
        _("Day"): facts.day,
        _("Method"): facts.method,
        _("Neighbours"): (facts.tuned or {}).get("k"),
        _("Labels"): None if run.kind == SINGLE else translated(str(run.kind)),
        _("Training documents"): facts.training,
        _("Live model"): live,
        _("Target precision"): str(threshold) if threshold else None,
        _("Features"): facts.features,
        _("New words"): facts.dictionary_words,
        _("Removals"): facts.removals,
        _("Dictionary change"): change,
        _("Applied"): facts.applied,
        _("Decision"): facts.decision and translated(facts.decision),
    }
