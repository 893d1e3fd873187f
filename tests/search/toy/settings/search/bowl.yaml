# @package _global_
hydra:
  sweeper:
    params:
      model.x: tag(log, interval(0.01, 1))
      model.widths: {length: "range(1, 4)", each: "choice(8, 16)"}
