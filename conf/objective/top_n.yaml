metric: top_n
