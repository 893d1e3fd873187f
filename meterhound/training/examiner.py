"""How metrics are named, and who hears of them after an epoch."""

from collections.abc import Callable

from meterhound.evaluation.evaluator import Metrics

# Called after each validation that more training will follow. A search prunes a trial by raising from it.
OnEpoch = Callable[[int, Metrics], None]


def prefixed(prefix: str, metrics: Metrics) -> Metrics:
    return {f"{prefix}/{name}": value for name, value in metrics.items()}
