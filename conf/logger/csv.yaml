# One row of metrics per epoch, in log/metrics.csv in the run's folder.
kind: csv
