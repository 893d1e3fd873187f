"""A step that turns each row's history into a comparison of the weeks before and since its likeliest change."""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from datamodules.batch import InputSpec
from lightning_modules.detector import checked
from lightning_modules.ensemble import OPINION, Step
from lightning_modules.estimator import Arrays
from lightning_modules.layers.change_finder import ChangeFinder, Weeks
from lightning_modules.layers.standardise import Standardise, fit_standardisers
from lightning_modules.members.one_cycle import train_one_cycle

TRAINING_KEYS = ("history", "history_label", "history_weight")
BATCH_SIZE, WEEKS_IN_A_STEP = 48, 8
FITTING_HISTORIES, MOST_PASSES = 600, 4
ONSET_WEIGHT = 0.3  # of finding the week in which an injected theft began, beside telling theft from honest use


def spread_weeks(count: int, weeks: int) -> Tensor:
    """One at random from each of `count` equal stretches. Neighbouring weeks would teach much the same."""
    count = min(count, weeks)
    return ((torch.arange(count) + torch.rand(count)) * weeks / count).long().clamp(max=weeks - 1)


def longest_histories(history: np.ndarray) -> np.ndarray:
    """For each row, the last of the following rows that only add weeks to its history. One pass serves them all."""
    bits = history.view(f"i{history.itemsize}")  # so that an unknown equals an unknown
    continued = (bits[:-1, 1:] == bits[1:, :-1]).all((1, 2)) & np.isnan(history[:-1, 0, 0])
    ends = np.flatnonzero(~np.append(continued, False))
    return ends[np.searchsorted(ends, np.arange(len(history)))]


class CompareWeeks(Step):
    """Learns from the label of every week of a training history, and passes on `weeks_per_history` rows of each.

    Its own judgement has `finder_share` of the score. Features without a `history` pass through.
    """

    scoring_settings = ("finder_share",)
    usual_noise: Tensor

    @checked
    def __init__(
        self,
        spec: InputSpec,
        steps: PositiveInt = 1000,
        weeks_per_history: PositiveInt = 5,
        honest_weight: PositiveFloat = 1,
        finder_share: Annotated[float, Field(ge=0, lt=1)] = 0,
        bfloat16: bool = False,
    ) -> None:
        super().__init__()
        self.spec, self.steps, self.weeks_per_history, self.may_round = spec, steps, weeks_per_history, bfloat16
        self.honest_weight = honest_weight
        if "history" in spec.shapes:
            features, self.share = spec.shapes["history"][1], finder_share
            self.standardise, self.finder = Standardise(features), ChangeFinder(features)
            self.register_buffer("usual_noise", torch.ones(features))
            self.spec = InputSpec({"features": (self.finder.compared,)}, spec.causes)

    @torch.autocast("cpu", enabled=False)  # differences of means need full precision
    def _weeks(self, history: Tensor) -> Weeks:
        known = 1 - history[..., 0].isnan().float()
        return Weeks.of(self.standardise(history.float()), known, self.usual_noise)

    @torch.no_grad()
    def _judged(self, history: Tensor, at: Tensor) -> Arrays:
        logit, change = self.finder.eval()(self._weeks(history), at)
        return {"features": change.comparison.numpy(), OPINION: logit.double().sigmoid()[..., None].numpy()}

    def _train(self, history: Tensor, label: Tensor, weight: Tensor) -> None:
        first = history[:FITTING_HISTORIES].float()
        fit_standardisers(self, {"history": first}, lambda batch: self.standardise(batch["history"]))
        moves = first.diff(dim=1).abs().flatten(0, 1).nanmedian(0).values / self.standardise.spread
        self.usual_noise.copy_(moves.nan_to_num().clamp(min=0.03))

        def loss(rows: Tensor) -> Tensor:
            at = spread_weeks(WEEKS_IN_A_STEP, history.shape[1])
            (logit, change), theft = self.finder(self._weeks(history[rows]), at), label[rows][:, at]
            counts = weight[rows][:, at]
            late = torch.arange(history.shape[1]) - label[rows].argmax(1)[:, None, None]
            found = (change.onset * ((late == 0) + 0.3 * (late == 1))).sum(-1)
            missed = -((found + 0.02).log() * theft * counts).mean()
            return functional.binary_cross_entropy_with_logits(logit, theft, counts) + ONSET_WEIGHT * missed

        # A few hundred histories would be learned by heart in more passes than this.
        batches = [rows for _ in range(MOST_PASSES) for rows in torch.randperm(len(history)).split(BATCH_SIZE)]
        train_one_cycle(self.finder, batches[: self.steps], loss, 0.01, 0.005, self.may_round, muon=True)

    def fit_transform(self, samples: Arrays, seed: int) -> Arrays:
        if "history" not in samples:
            return samples
        first = int((~np.isnan(samples["history"][..., 0])).any(0).argmax())  # the data may be under a year long
        history, label, weight = (torch.from_numpy(samples[name])[:, first:] for name in TRAINING_KEYS)
        weight = torch.where(label > 0, weight, self.honest_weight * weight)
        self._train(history, label, weight)
        blocks = []
        for rows in torch.arange(len(history)).split(BATCH_SIZE):
            at = spread_weeks(self.weeks_per_history, history.shape[1])
            block = {
                "features": self._judged(history[rows], at)["features"],
                "label": label[rows][:, at].long().numpy(),
                "weight": weight[rows][:, at].numpy(),
                "customer": samples["customer"][rows.numpy(), None].repeat(len(at), 1),
            }
            blocks.append({name: values[block["weight"] > 0] for name, values in block.items()})
        return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}

    def transform(self, samples: Arrays) -> Arrays:
        if "history" not in samples:
            return samples
        history, rows = samples["history"], np.arange(len(samples["history"]))
        longest, last = longest_histories(history), history.shape[1] - 1
        judged: Arrays = {"features": np.empty((len(history), *self.spec.shapes["features"]), np.float32)}
        judged |= {OPINION: np.empty((len(history), 1))} if self.share else {}
        weeks = last - (longest - rows)
        alone = np.bincount(longest)[longest] == 1
        for group in (rows[alone], rows[~alone]):
            passes = np.unique(longest[group])
            for start in range(0, len(passes), BATCH_SIZE):
                some = passes[start : start + BATCH_SIZE]
                served = group[np.isin(longest[group], some)]
                at, place = np.unique(weeks[served], return_inverse=True)
                found = self._judged(torch.from_numpy(history[some]), torch.from_numpy(at))
                for name, values in judged.items():
                    values[served] = found[name][np.searchsorted(some, longest[served]), place]
        return judged
