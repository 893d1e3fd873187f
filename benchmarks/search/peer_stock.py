"""The stock stack: Hydra's own Optuna sweeper, with its defaults."""

import hydra
from peer_trial import run_trial


@hydra.main(config_path=None, config_name="stock")
def main(cfg):
    return run_trial({name.replace("__", "."): value for name, value in cfg.items()})


if __name__ == "__main__":
    main()
