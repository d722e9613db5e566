"""What the server tells Prometheus."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from textknn.serving.following import Follower

SECONDS_BUCKETS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    """The counts of one server, with the state of its model and of its process."""

    def __init__(self, follower: Follower) -> None:
        self.registry = CollectorRegistry()
        self.requests = Counter(
            "textknn_requests",
            "Requests for predictions, by HTTP status.",
            ["status"],
            registry=self.registry,
        )
        self.seconds = Histogram(
            "textknn_request_seconds",
            "Time from a request's headers to its predictions.",
            buckets=SECONDS_BUCKETS,
            registry=self.registry,
        )
        self.texts = Counter(
            "textknn_texts",
            "Texts that were classified, by the model's version.",
            ["version"],
            registry=self.registry,
        )
        self.registry.register(ModelCollector(follower))
        ProcessCollector(registry=self.registry)


class ModelCollector(Collector):
    """Reads the follower at each scrape."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    def collect(self) -> Iterator[GaugeMetricFamily]:
        model = GaugeMetricFamily("textknn_model", "1 for the version in use.", labels=["version"])
        if served := self._follower.current:
            model.add_metric([served.version], 1)
        yield model
        yield GaugeMetricFamily(
            "textknn_model_unchecked_seconds",
            "Time since the model was last known to be up to date.",
            self._follower.seconds_unchecked,
        )
