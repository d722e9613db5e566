"""Every metric, by name. A method is a preset in `settings.training` that names one of them."""

from textknn.knn.learned import Learned
from textknn.knn.metric import Metric, TfIdf
from textknn.knn.relatedness import Relatedness

METRICS: dict[str, type[Metric]] = {metric.name: metric for metric in (TfIdf, Relatedness, Learned)}
