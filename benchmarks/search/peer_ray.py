"""Ray Tune with Optuna and ASHA: two one-core actors, reused. Start it only under .ci/cluster."""

from pathlib import Path

import ray
from peer_trial import JOB, run_trial
from ray import tune
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search.optuna import OptunaSearch

EPOCHS = JOB["config"]["trainer"]["max_epochs"]


def domain(kind, *bounds):
    return {"choice": lambda *options: tune.choice(options), "linear": tune.uniform, "log": tune.loguniform}[kind](
        *bounds
    )


def trainable(values):
    def report(epoch, value):
        tune.report({"epochs": epoch + 1, "value": value})

    report(EPOCHS - 1, run_trial(values, report))


if __name__ == "__main__":
    ray.init(num_cpus=2, include_dashboard=False, log_to_driver=False)
    tune.Tuner(
        tune.with_resources(trainable, {"cpu": 1}),
        param_space={name: domain(*spec) for name, spec in JOB["space"].items()},
        tune_config=tune.TuneConfig(
            metric="value",
            mode="max",
            num_samples=-1,
            max_concurrent_trials=2,
            reuse_actors=True,
            search_alg=OptunaSearch(seed=JOB["config"]["seed"]),
            scheduler=ASHAScheduler("epochs", max_t=EPOCHS, grace_period=1, reduction_factor=3),
        ),
        run_config=tune.RunConfig(storage_path=str(Path.cwd() / "ray"), verbose=0),
    ).fit()
