# @package _global_
defaults:
  - override /model: lstm_wnn

hydra:
  sweeper:
    n_trials: 48
    params:
      data.features: choice(paper, paper+context)
      data.features=paper+context: &shorter {trainer.max_epochs: 16}  # an epoch costs more, and far fewer are needed
      model.widths: {length: "range(1, 5)", each: "choice(48, 96, 144, 192, 240, 288)"}
      model.wavelet: choice(morlet, morl, mexh, gaus1, gaus2)
      model.front_end: choice(haar, db2, db4, sym4, coif1)
      model.learning_rate: tag(log, interval(3e-4, 1e-2))
      data.tampering.rate: interval(0.1, 0.5)
      data.tampering.shares.scale: interval(0.02, 0.4)
      data.tampering.shares.bypass: interval(0.02, 0.4)
      data.tampering.shares.random_scale: interval(0.02, 0.4)
      data.tampering.shares.random_mean: interval(0.02, 0.4)
      data.tampering.shares.flatten: interval(0.02, 0.4)
      data.tampering.shares.reverse: interval(0.02, 0.4)
    presets:
      - {data.features: paper+context, <<: *shorter}
