defaults:
  - _self_
  - model: bowl
  - logger: none
  - search: null
  - override hydra/sweeper: meterhound
  - override hydra/job_logging: disabled
  - override hydra/hydra_logging: disabled

seed: 0
epochs: 5
seconds_per_epoch: 0
objective: {metric: auroc, prior: 0.2}
data: {path: null, folds: 1, positives: 100, exam: {seed: 0}}

hydra:
  searchpath: [pkg://conf]
  output_subdir: null
  sweeper:
    driver: toy_driver.run
    n_jobs: 2
    n_trials: 8
    scouts: 0
    scout_share: 1
    confirm_seeds: 1
