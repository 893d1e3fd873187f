"""Where a search begins. It imports almost nothing, so that the workers start loading Lightning at once."""

import sys

from omegaconf import OmegaConf

from meterhound.search.commands import train_command
from meterhound.signals import interruptible
from sweeps.request import SweepRequest
from sweeps.workers.launch import open_pool


def start_search(request: SweepRequest, experiment: str = "meterhound.training.trials") -> None:
    """`experiment` names the module whose functions the workers call."""
    request.settings.follow_launcher(request.config.hydra.launcher)
    # Not request.default, which may compose a config while no worker is loading yet.
    use_gpus = OmegaConf.select(request.config, "trainer.accelerator") != "cpu"
    try:
        with interruptible(), open_pool(request.settings, experiment, use_gpus) as pool:
            from meterhound.search.run import run_search

            run_search(request, pool, experiment)
    except (KeyboardInterrupt, SystemExit):
        resume = train_command(request.resume_arguments())
        print(f"\nStopped, and no finished trial is lost. Resume with: {resume}", file=sys.stderr)
        raise
