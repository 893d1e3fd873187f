# @package _global_
hydra:
  sweeper:
    params:
      model=slope:
        model.tilt: range(1, 3)
      model: choice(bowl, slope)
      model=bowl:
        model.widths: {length: "range(1, 3)", each: "choice(8, 16)"}
