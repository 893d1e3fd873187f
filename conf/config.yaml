defaults:
  - _self_
  - objective: bdr
  - data: cer_weekly
  - model: lstm_wnn
  - callbacks: default
  - logger: wandb
  - experiment: null
  - search: null
  - override hydra/sweeper: meterhound
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

name: ???   # set by the model or the experiment
seed: 0     # of training; data.exam.seed fixes validation and test

data:
  path: null        # a file or a folder; null: the simulator
  read: {}          # options for reading it
  until: null       # ignore everything after this date
  simulator: {}
  split: customer   # customer, time or rows
  test_share: 0.15  # 0: no test split
  val_share: 0.15
  folds: 1          # above 1: each fold is the test split in turn
  repeats: 1        # above 1: the split is drawn again
  exam:
    seed: 0
    rules: 2        # 1: without outages as gaps, and without the list's adjustments; for format 1 studies
  features: paper
  batch_size: 256
  epoch_size: null  # most samples in one draw of training samples; null: all
  draws: 1          # draws in an epoch

objective:
  metric: ???
  prior: 0.2    # BDR's share of thefts
  min_dr: 0.9   # the threshold is the one that reaches this detection rate on validation
  fpr: 0.01     # for dr_at_fpr
  n: 100        # for top_n
  map_at: []    # list lengths N for which map_at_N is reported

monitor: average_precision  # the validation metric that chooses the epoch to keep
patience: 5                 # epochs without gain before stopping; null: keep the last epoch
check_growth: 0             # validate only once the epochs have grown by this share since the last time
refit: false                # with no test split, train again on the validation split too
threshold: null             # a fixed threshold, in place of objective.min_dr's
prevalence: 0.01            # the share of thieves in the field, for probabilities and false visits
tiers: [100, 200, 300, 500, 800, 1300]

paper: {}        # published results, for the report
comparisons: {}  # other protocols to run and report beside this one

# Any other argument of Lightning's Trainer can be added, as +trainer.NAME=VALUE.
trainer:
  max_epochs: 20
  accelerator: auto
  devices: 1
  num_nodes: 1
  strategy: auto
  precision: 32-true  # or bf16-mixed or 16-mixed, for a network's training steps
  gradient_clip_val: null
  enable_progress_bar: true

hydra:
  output_subdir: null
  run:
    dir: runs/${now:%Y-%m-%d_%H-%M-%S.%f}_${name}
  sweep:
    dir: runs/${now:%Y-%m-%d_%H-%M-%S.%f}_sweep
  help:
    app_name: meterhound train
    header: "Train a detector: meterhound train model=NAME data.path=DATA. Search for one: -m search=NAME."
