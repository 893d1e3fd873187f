from optuna import Study
from optuna.pruners import BasePruner
from optuna.trial import FrozenTrial

from sweeps.tags import is_scout, tags


class WarmStartPruner(BasePruner):
    """Stops a scout at its first report, and leaves to `pruner` the trials that the user's sampler drew.

    The default always runs to its end. So do the full trials, which are so alike that they would be stopped by chance.
    """

    def __init__(self, pruner: BasePruner) -> None:
        self.pruner = pruner

    def prune(self, study: Study, trial: FrozenTrial) -> bool:
        behind = self.pruner.prune(study, trial)  # of every trial: successive halving learns its rungs by being asked
        return is_scout(trial) if tags(trial) else behind
