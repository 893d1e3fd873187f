metric: dr_at_fpr
