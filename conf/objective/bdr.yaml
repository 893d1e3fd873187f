metric: bdr
