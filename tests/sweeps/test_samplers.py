"""No sampler gets stuck where trials are pruned or fail."""

import optuna
import pytest
from hydra import compose, initialize_config_module
from optuna.trial import TrialState

from sweeps.search import build


def draws(sampler, state, count=16):
    """The score climbs toward x = 1, but no trial beyond 0.7 completes."""
    study = optuna.create_study(sampler=sampler, direction="maximize")
    for x in (0.1, 0.2, 0.3, 0.4, 0.45, 0.5, 0.55, 0.6):
        study.enqueue_trial({"x": x})
    for _ in range(count):
        trial = study.ask()
        x = trial.suggest_float("x", 0, 1)
        study.tell(trial, x) if x < 0.7 else study.tell(trial, state=state)
    return [trial.params["x"] for trial in study.trials[8:]]


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
@pytest.mark.parametrize("state", [TrialState.PRUNED, TrialState.FAIL])
@pytest.mark.parametrize("name", ["gp", "tpe", "qmc", "nsga2", "random"])
def test_a_sampler_moves_on_from_a_trial_that_did_not_complete(name, state):
    with initialize_config_module("conf", version_base="1.3"):
        node = dict(
            compose("config", [f"hydra/sweeper/sampler={name}"], return_hydra_config=True).hydra.sweeper.sampler
        )
    drawn = draws(build(node | {"seed": 0}), state)
    lost = [round(x, 3) for x in drawn if x >= 0.7]
    assert len(set(lost)) == len(lost) < len(drawn)
