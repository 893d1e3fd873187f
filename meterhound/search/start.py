"""Where a search begins. It imports almost nothing, so that the workers start loading Lightning at once."""

import shlex
import sys

from omegaconf import OmegaConf

from sweeps.pool import open_pool
from sweeps.request import Request


def quoted(word: str) -> str:
    """For the shell. Hydra's own single quotes read far better inside double ones."""
    return f'"{word}"' if "'" in word and set(word).isdisjoint('"$`\\!') else shlex.quote(word)


def command(arguments: list[str]) -> str:
    """The training command, spelt as the user started this one."""
    program = ["python", sys.argv[0]] if sys.argv[0].endswith("train.py") else ["meterhound", "train"]
    return " ".join(map(quoted, [*program, *arguments]))


def run_search(request: Request, experiment: str = "meterhound.training.run") -> None:
    """`experiment` names the module whose `describe_exam` and `run_experiment` the workers call."""
    # Not request.default, which may compose a config while no worker is loading yet.
    use_gpus = OmegaConf.select(request.config, "trainer.accelerator") != "cpu"
    try:
        with open_pool(request.settings, experiment, use_gpus) as pool:
            from meterhound.search.conduct import conduct

            conduct(request, pool, experiment)
    except KeyboardInterrupt:
        print(
            f"\nStopped, and no finished trial is lost. Resume with: {command(request.resume_arguments())}",
            file=sys.stderr,
        )
        raise SystemExit(130) from None
