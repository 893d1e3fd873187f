# @package _global_
defaults:
  - override /model: multi_column

hydra:
  sweeper:
    params:
      data.features: choice(paper, paper+context)
      data.features=paper:
        model.learning_rate: tag(log, interval(2e-3, 3e-2))
      data.features=paper+context:
        model.learning_rate: tag(log, interval(2e-3, 1e-2))  # faster, and the nodes saturate
        <<: &shorter {trainer.max_epochs: 30, model.reducer_epochs: 22}  # an epoch costs twice as much
      model.widths: {length: "range(1, 5)", each: "choice(4, 8, 12, 20, 32)"}
      model.degree: range(1, 7)
      model.positive_weight: interval(1, 2.5)
      data.injection.rate: interval(0.1, 0.6)
      data.injection.weight: tag(log, interval(0.05, 2))
      data.injection.shares.stuck_register: interval(0.1, 2)
      data.injection.shares.clock_error: interval(0.1, 2)
      data.injection.shares.reversed_wiring: interval(0.1, 2)
      data.injection.shares.fast_meter: interval(0.1, 2)
      data.injection.shares.slow_meter: interval(0.1, 2)
      data.injection.shares.car_charger: interval(0.1, 2)
      data.injection.shares.heating: interval(0.1, 2)
      data.injection.shares.solar_roof: interval(0.1, 2)
      data.injection.shares.appliances_removed: interval(0.1, 2)
      data.injection.shares.shunt: interval(0.1, 2)
      data.injection.shares.timed_bypass: interval(0.1, 2)
      data.injection.shares.register_tampering: interval(0.1, 2)
      data.injection.shares.tariff_fraud: interval(0.1, 2)
    presets:
      - {data.features: paper+context, <<: *shorter}
