"""The live line of a search. Where output goes to a file, each trial gets a plain line instead."""

import sys
from collections import Counter

from optuna.trial import FrozenTrial, TrialState
from tqdm import tqdm


class StatusLine:
    def __init__(self, trials: list[FrozenTrial], total: int | None, metric: str, maximize: bool) -> None:
        self.metric, self.sign = metric, 1 if maximize else -1
        self.states: Counter[TrialState] = Counter()
        self.best: float | None = None
        for trial in trials:
            self._count(trial.state, trial.values[0] if trial.values else None)
        self.bar = tqdm(total=total, initial=self.finished, desc="Search", unit="trial", disable=None, smoothing=0)

    @property
    def finished(self) -> int:
        return self.states[TrialState.COMPLETE] + self.states[TrialState.PRUNED]

    def _count(self, state: TrialState, value: float | None) -> None:
        self.states[state] += 1
        if state == TrialState.COMPLETE and value is not None:
            self.best = value if self.best is None or self.sign * (value - self.best) > 0 else self.best

    def add(self, number: int, state: TrialState, value: float | None = None, cause: str = "") -> None:
        self._count(state, value)
        best = "none yet" if self.best is None else f"{self.best:.4f}"
        status = f"best {self.metric} {best}, {self.states[TrialState.PRUNED]} pruned"
        self.bar.set_postfix_str(status, refresh=False)
        self.bar.update(state != TrialState.FAIL)
        if cause or self.bar.disable:
            result = f"failed: {cause}" if cause else "pruned" if value is None else f"scored {value:.4f}"
            tqdm.write(f"Trial {number} {result} ({self.finished} done, {status})", file=sys.stderr)
