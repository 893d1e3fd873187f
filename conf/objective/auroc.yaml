metric: auroc
