"""A network that finds the week in which a customer changed, and compares their weeks before and since.

Every mean is over earlier weeks alone, so one pass over a history describes each of its weeks as it was known then.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from lightning_modules.layers.quick import Dropout

WIDTH, CODE, SEARCH, HEAD = 128, 64, 24, 192
NEAR, FAR = 1.5, 12  # weeks, over which the past fades by a factor of e


def _fading(weeks: int, memory: float) -> Tensor:
    """[weeks, weeks]: each earlier week's weight in the mean before each week."""
    ago = torch.arange(weeks)[:, None] - torch.arange(weeks)
    return (ago > 0) * torch.exp(-(ago - 1).clamp(min=0) / memory)


def _shares(weights: Tensor) -> Tensor:
    return weights / (weights.sum(-1, keepdim=True) + 1e-4)


def _tamed(departure: Tensor) -> Tensor:
    """Linear for small ones, and a square root for large ones."""
    return departure * departure.square().add_(4).sqrt_().mul_(2).rsqrt_()


class Weeks(NamedTuple):
    """What needs no learning. Each is [customers, weeks, ...]."""

    values: Tensor  # standardised, and 0 where unknown
    known: Tensor
    earlier: Tensor  # how many known weeks lie before
    past: Tensor  # their fading mean
    noise: Tensor  # how far this customer usually moves from week to week
    described: Tensor  # the week, and its departures from the past in units of that noise

    @classmethod
    def of(cls, values: Tensor, known: Tensor, usual_noise: Tensor) -> "Weeks":
        earlier = known.cumsum(1) - known
        near, past = (_shares(_fading(known.shape[1], memory) * known[:, None]) @ values for memory in (NEAR, FAR))
        comparable = ((earlier > 0) * known)[..., None]
        jump = (values - near).mul_(comparable)
        so_far = torch.ones(known.shape[1], known.shape[1] + 1).triu(1).T
        moved = so_far @ jump.abs().clamp_(max=1)
        noise = moved.add_(2 * usual_noise).div_(so_far @ comparable + 2).add_(0.3 * usual_noise)
        departures = (_tamed(each.div_(noise[:, :-1])) for each in (jump, (values - past).mul_(comparable)))
        described = torch.cat([values, *departures, earlier.log1p()[..., None] - 2], dim=-1)
        return cls(values, known, earlier, past, noise[:, 1:], described)


class Change(NamedTuple):
    """Each but `codes` is [customers, weeks asked for, ...]."""

    codes: Tensor  # what the network makes of each week
    onset: Tensor  # the chance that the change began in each week
    since: Tensor  # each week's weight in the mean since then
    before: Tensor
    comparison: Tensor


class ChangeFinder(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.encode = nn.Sequential(nn.Linear(3 * features + 1, WIDTH), nn.GELU(), nn.Linear(WIDTH, CODE))
        self.project = nn.Linear(features, SEARCH, bias=False)
        self.roles = nn.Linear(CODE, 2 * SEARCH + 2)
        self.by_length = nn.Parameter(0.4 * torch.randn(SEARCH))
        self.evidence = nn.Linear(SEARCH, 1)
        self.compared = 4 * features + 3
        self.judge = nn.Sequential(
            Dropout(0.2),
            nn.Linear(self.compared + features + 4 * CODE, HEAD),
            nn.GELU(),
            nn.Linear(HEAD, CODE),
            nn.GELU(),
            nn.Linear(CODE, 1),
        )

    def _search(self, weeks: Weeks, roles: Tensor, at: Tensor, length: Tensor) -> Tensor:
        """[customers, at, weeks]: the evidence for each onset, from that week itself and the mean of all since."""
        as_onset, as_later, suddenness = roles.split([SEARCH, SEARCH, 1], dim=-1)
        sums = functional.pad(
            ((self.project(weeks.values) + as_later) * weeks.known[..., None]).cumsum(1), (0, 0, 1, 0)
        )
        since, log_length = (sums[:, at + 1, None] - sums[:, None, :-1]) / length[..., None], length.log()[..., None]
        hidden = since + (as_onset - self.project(weeks.past))[:, None] + log_length * self.by_length
        return (self.evidence(hidden.relu()) * (1 + log_length / 2) + suddenness[:, None])[..., 0]

    def _around_the_onset(self, weeks: Weeks, roles: Tensor, at: Tensor) -> tuple[Tensor, ...]:
        """The onset, the weights of the weeks since and before, and the comparison."""
        known, count = weeks.known[:, None], weeks.known.shape[1]
        possible = (torch.arange(count) <= at[:, None]) * known
        length = ((weeks.earlier + weeks.known)[:, at, None] - weeks.earlier[:, None]).clamp(min=1)
        evidence = self._search(weeks, roles[..., :-1], at, length).masked_fill(possible == 0, -1e4)
        onset = evidence.softmax(-1)

        telling = (2 * roles[:, None, :, -1]).sigmoid() + 0.01  # a week away says little of the home
        since = _shares((onset / length).cumsum(-1) * possible * telling)
        before = _shares((onset / weeks.earlier.clamp(min=1)[:, None]) @ _fading(count, torch.inf) * known * telling)
        just_before = _shares(onset @ _fading(count, NEAR) * known * telling)
        after, usual, last = (torch.cat([since, before, just_before], dim=1) @ weeks.values).chunk(3, dim=1)

        has_past = (onset * (weeks.earlier > 0)[:, None]).sum(-1, keepdim=True)
        in_noise = 0.4 * has_past / weeks.noise[:, at]
        extent = [(onset * each).sum(-1) - 2 for each in (length.log(), weeks.earlier.log1p()[:, None])]
        parts = (
            (after - last) * in_noise,
            (after - usual) * in_noise,
            (weeks.values[:, at] - usual) * 2 * has_past,
            after,
            torch.stack([*extent, evidence.logsumexp(-1).clamp(min=-30) / 5], dim=-1),
        )
        return onset, since, before, torch.cat(parts, dim=-1)

    def compare(self, weeks: Weeks, at: Tensor) -> Change:
        """As seen at the end of each of the weeks `at`."""
        codes = self.encode(weeks.described)
        roles = self.roles(codes).float()
        with torch.autocast("cpu", enabled=False):
            return Change(codes, *self._around_the_onset(weeks, roles, at))

    def forward(self, weeks: Weeks, at: Tensor) -> tuple[Tensor, Change]:
        """The log odds of theft, which also teach it what changes matter, and the change."""
        codes, onset, since, before, comparison = change = self.compare(weeks, at)
        context = [each @ codes for each in (onset, since, before)]
        logit = self.judge(torch.cat([comparison, weeks.values[:, at], codes[:, at], *context], dim=-1))
        return logit[..., 0].float(), change
