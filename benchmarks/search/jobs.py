"""The five searches that are raced, and their spaces as the peers take them."""

from dataclasses import dataclass
from importlib.resources import files

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser

from sweeps.dimensions import Scalar, points


@dataclass(frozen=True)
class Job:
    folder: str
    sizes: str  # so that a middling trial takes 5 to 15 s, or as the model stands
    metric: str = "auroc"
    smallest: tuple[str, ...] = ()  # the settings of the model's size, other than its lists


JOBS = {
    "lstm_wnn": Job("london", "data.epoch_size=8192 data.variation=0 trainer.max_epochs=15"),
    "wide_deep": Job(
        "london", "data=cer_weekly data.epoch_size=8192 trainer.max_epochs=10", smallest=("model.wide", "model.deep")
    ),
    "lightgbm": Job("sgcc_26_days", "data=labelled", smallest=("model.trees", "model.num_leaves")),
    "lenet_dnn": Job("district", "data.split=customer model.first_stage_epochs=9 trainer.max_epochs=27"),
    "multi_column": Job("tou", "", "macro_f1"),
}


def ready_space(model):
    return yaml.safe_load((files("conf") / "search" / f"{model}.yaml").read_text())["hydra"]["sweeper"]["params"]


def overrides(data, model, seed):
    """On every side, a trial that is not pruned runs all its epochs and is worth its best one."""
    job = JOBS[model]
    measure = [f"objective={job.metric}", f"monitor={job.metric}", "patience=1000"]
    measure += ["data.features=paper"] * ("data.features" in ready_space(model))
    measure += ["data.exam.unseen=[]"] * (job.folder in ("london", "tou"))  # which the peers do not measure
    return [f"data.path={data / job.folder}", *job.sizes.split(), *measure, "logger=none", f"seed={seed}"]


def flat_space(model):
    """Our space on the paper's inputs for the peers, which take a list as its length and its items."""

    def spec(notation):
        span = Scalar.parse(OverridesParser.create().parse_override(f"key={notation}")).distribution
        if "interval" not in notation:
            return ["choice", *points("", span)]
        return ["log" if span.log else "linear", span.low, span.high]

    space, declared = {}, ready_space(model)
    for key, notation in (declared.get("data.features=paper", {}) | declared).items():
        if key.startswith("data.features"):
            continue
        if isinstance(notation, str):
            space[key] = spec(notation)
        else:
            space[f"{key}.length"] = lengths = spec(notation["length"])
            space |= {f"{key}.{index}": spec(notation["each"]) for index in range(lengths[-1])}
    return space


def smallest_model(model):
    space = flat_space(model)
    return {key: space[key][1] for key in space if key.endswith((".length", ".0")) or key in JOBS[model].smallest}
