"""Every space in conf/search, checked as a search checks it at its start."""

from functools import partial
from pathlib import Path

import hydra
import optuna
import pytest
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig

from meterhound.search.checks import check_request
from meterhound.search.plan import Plan
from sweeps.dimensions import suggest
from sweeps.request import SweepRequest
from sweeps.search import build
from sweeps.space import Space

READY = Path(__file__).parents[2] / "conf/search"


@pytest.fixture
def request_for(monkeypatch):
    monkeypatch.setattr(HydraConfig.instance(), "cfg", None)

    def make(*arguments):
        config = hydra.compose("config", list(arguments), return_hydra_config=True)
        return SweepRequest(config, GlobalHydra.instance().config_loader(), list(config.hydra.overrides.task))

    with hydra.initialize_config_module("conf", version_base="1.3"):
        yield make


@pytest.mark.parametrize(
    "name", sorted(path.relative_to(READY).with_suffix("").as_posix() for path in READY.rglob("*.yaml"))
)
def test_a_ready_space_sets_real_keys_and_leaves_the_exam_alone(request_for, name):
    request = request_for(f"search={name}")
    plan, space = Plan(request, "meterhound.training.run"), Space(request)
    check_request(plan, space)
    trial = optuna.create_study(sampler=optuna.samplers.RandomSampler(0)).ask()
    drawn = request.configure(space.draw(partial(suggest, trial)))
    assert drawn != plan.config and drawn["data"]["exam"] == plan.config["data"]["exam"]


def test_a_value_on_the_command_line_leaves_the_space(request_for):
    searched = Space(request_for("search=lstm_wnn")).describe().keys()
    pinned = Space(request_for("search=lstm_wnn", "model.learning_rate=0.01")).describe().keys()
    assert searched - pinned == {"model.learning_rate"}


@pytest.mark.parametrize("model", ["lstm_wnn", "lenet_dnn", "multi_column"])
def test_a_search_can_be_kept_to_the_papers_inputs(request_for, model):
    free, kept = (Space(request_for(f"search={model}", *typed)) for typed in ([], ["data.features=paper"]))
    assert [values["data.features"] for values in free.presets] == ["paper+context"]
    trial = optuna.create_study().ask()
    assert not kept.presets and {"data.features", "trainer.max_epochs"}.isdisjoint(kept.draw(partial(suggest, trial)))

    free.keep(kept.describe())  # as a study that began without the choice does
    assert not free.presets


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
@pytest.mark.parametrize(
    ("sampler", "pruner", "classes"),
    [
        ("tpe", "median", "TPESampler MedianPruner"),
        ("random", "percentile", "RandomSampler PercentilePruner"),
        ("gp", "halving", "GPSampler SuccessiveHalvingPruner"),
        ("qmc", "hyperband", "QMCSampler HyperbandPruner"),
        ("nsga2", "none", "NSGAIISampler NopPruner"),
    ],
)
def test_every_sampler_and_pruner_builds(request_for, sampler, pruner, classes):
    settings = request_for(f"hydra/sweeper/sampler={sampler}", f"hydra/sweeper/pruner={pruner}").settings
    assert [type(build(node)).__name__ for node in (settings.sampler, settings.pruner)] == classes.split()
