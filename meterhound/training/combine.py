"""A run folder for the ensemble of a search's trained models."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from omegaconf import DictConfig
from safetensors import SafetensorError
from safetensors.torch import load_file

from datamodules.cache import DataCache
from datamodules.errors import InputError
from lightning_modules.averaging import average_for
from lightning_modules.detector import Detector
from meterhound.config.compose import Config
from meterhound.evaluation.evaluator import Evaluator, Metrics
from meterhound.evaluation.folds import FoldResult
from meterhound.evaluation.results import Results
from meterhound.runs.feature_sets import FeatureSet
from meterhound.runs.folder import refuse_taken
from meterhound.runs.saved_model import input_spec
from meterhound.runs.trial_files import MEMBER_FILE, Member
from meterhound.threads import sharing_cores
from meterhound.tracking.loggers import tracked
from meterhound.training.experiment import Experiment
from meterhound.training.finish import finish, save_model, split_scores, write_results
from sweeps.overrides import uninterpolated


def _feature_sets(members: Sequence[Member], cache: DataCache) -> tuple[list[FeatureSet], dict[str, int]]:
    """The distinct ones, and each member's number among them. Sorted by fold, the members prepare each fold once."""
    distinct: dict[str, FeatureSet] = {}
    numbers = {}
    for member in sorted(members, key=lambda member: member.val_fold):
        data = Experiment(DictConfig(uninterpolated(member.config)), cache, val_fold=member.val_fold).data
        saved = FeatureSet.of(data).describe()
        distinct.setdefault(repr(saved), FeatureSet.rebuild(saved))
        numbers[member.name] = list(distinct).index(repr(saved))
    return list(distinct.values()), numbers


def _ensemble(members: Sequence[Member], cache: DataCache) -> tuple[Config, Detector, list[FeatureSet]]:
    feature_sets, numbers = _feature_sets(members, cache)
    spec, total = input_spec(feature_sets), sum(member.weight for member in members)
    block = {
        "_target_": "ensemble",
        "models": {member.name: member.config["model"] for member in members},
        "average": average_for(len(spec.causes)),
        "feature_sets": numbers,
        **{f"{member.name}_share": member.weight / total for member in members},
    }
    model: Any = Detector.build(block, spec)
    for member in members:
        try:
            model.models[member.name].restore(load_file(member.folder / MEMBER_FILE))
        except (SafetensorError, OSError) as error:
            raise InputError(f"{member.folder / MEMBER_FILE} is damaged. Remove it, and resume.") from error
    return block, model, feature_sets


@sharing_cores()
def run_ensemble(cfg: DictConfig, members: Sequence[Member], folder: Path, cache: DataCache) -> Metrics:
    """`cfg` gives all but the model. Validation is scored by those members alone that did not train on it."""
    refuse_taken(folder)
    block, model, feature_sets = _ensemble(members, cache)
    _, held_out, their_sets = _ensemble([member for member in members if member.val_fold == 0], cache)
    if any(member.config["name"] != cfg.name for member in members):
        cfg.name = "ensemble"
    experiment = Experiment(cfg, cache)
    experiment.config["model"], data = block, experiment.data
    with tracked(experiment.config, folder) as logger:
        scorers = {"val": (held_out, their_sets)} | ({"test": (model, feature_sets)} if data.has_test else {})
        rows = {name: split_scores(*scorer, data.split(name)) for name, scorer in scorers.items()}
        unseen = {name: split_scores(*scorers[name], split) for name in rows if (split := data.unseen_split(name))}
        result = FoldResult(
            data, Evaluator.fitted(experiment.settings, rows["val"]), rows, unseen, pd.DataFrame({"epoch": [0]}), 0
        )
        note = (
            f"The model is an ensemble of a search's {len(members)} runs. Its validation metrics come from those that "
            "did not train on that split, which also helped to choose them, and so are optimistic."
        )
        results = Results(experiment.settings, [result], notes=[note])
        save_model(experiment, model, feature_sets, result, folder)
        write_results(experiment, results, sum(member.seconds for member in members), folder)
        return finish(results.metrics, folder, logger)
