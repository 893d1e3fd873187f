defaults:
  - _self_
  - sampler: tpe
  - pruner: percentile

_target_: hydra_plugins.meterhound_sweeper.sweeper.SearchSweeper
_recursive_: false
driver: meterhound.search.start.start_search

params: {}
n_trials: 24 # complete or pruned; failures do not count
timeout: null # seconds for the trials and their confirmation
n_jobs: null # one per GPU for a model that uses one, or else one per core, up to 8
default_first: true
presets: [] # settings to try next, in order, such as [{model: svm}, {model.learning_rate: 0.01}]
scouts: 0 # the warm start: cheap trials that show the full ones where to look. null, as with tpe: to suit the space
scout_share: 0.07 # of a trial's training; 1: a scout is a trial that stops at its first validation
scout_with: {} # settings for the scouts alone
prune_on: null # the metric that the pruner watches; null is the objective
confirm_top: 3
confirm_seeds: 3 # the trial's own run, and two more, each validated on other customers
ensemble: true # false: best/ is the best single config

storage: null # a PostgreSQL URL; null is study.db in the sweep's folder
study_name: null
ray_address: null
cpus_per_trial: null # locally, the cores shared evenly; on Ray, 1
gpus_per_trial: 0 # on Ray
