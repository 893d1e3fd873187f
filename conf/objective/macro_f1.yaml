metric: macro_f1
