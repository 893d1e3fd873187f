"""The real sweeper and search around a task that needs no torch."""

import sys

import hydra
from hydra.core.hydra_config import HydraConfig

from datamodules.errors import InputError
from sweeps.errors import SweepError


@hydra.main(config_path="settings", config_name="config", version_base="1.3")
def main(cfg):
    print(f"plain run {HydraConfig.get().job.get('num')} with x={cfg.model.x}")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except (InputError, SweepError) as error:
        sys.exit(f"error: {error}")
