# Any Lightning callback can be added, as +callbacks.NAME._target_=CLASS +callbacks.NAME.ARGUMENT=VALUE.
# Those that watch a metric find train/loss, and val/ with each of the task's metrics.
early_stopping:  # takes monitor and patience from the top level
  _target_: meterhound.training.callbacks.EpochEarlyStopping
  min_delta: 0
