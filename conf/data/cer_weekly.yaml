# @package _global_
data:
  _target_: datamodules.weekly.module.WeeklyData
  simulator: {customers: 400, days: 196, seed: 0}
  trusted_weight: 3  # of a week that an inspection found honest
  variation: 0       # training resizes honest load by a random factor, whose logarithm has this spread

  # Training theft, drawn afresh each epoch.
  tampering:
    schedule: episodes  # or weeks
    rate: 0.4
    shares: &shares {
      scale: 0.1, bypass: 0.2, random_scale: 0.2, random_mean: 0.2, flatten: 0.1, reverse: 0.2, clip: 0, offset: 0,
      # The generator's families.
      curve: 0, appliances: 0, noise: 0, hours: 0, spells: 0, gradual: 0, moved: 0, smoothed: 0, copied: 0, mixed: 0,
      arbitrary: 0, allowance: 0, overflow: 0, lost_phase: 0,
    }
    ranges: &ranges
      scale: [0.1, 0.8]
      bypass_hours: [4, 24]
      random_scale: [0.1, 0.8]
      random_mean: [0.1, 0.8]
      clip: [0.5, 1.5]    # times the week's mean reading
      offset: [0.2, 0.8]  # likewise

  # The share of training histories that get each of these and stay honest. Only features=history uses them.
  honest_changes: {other_season: 0, sublet: 0, appliance: 0, holiday: 0, move: 0, occupant: 0, panels: 0, outage: 0, hourly: 0, rounded: 0}

  # Validation and test theft, drawn once.
  exam:
    schedule: episodes
    rate: 0.2
    shares: *shares
    ranges: *ranges
    # Never injected in training, whatever their share. Validation and test are measured once more with these alone.
    unseen: [allowance, overflow, lost_phase]
    min_coverage: 0.5  # a week with a smaller share of its readings is not scored
    horizon_days: 45   # how long before a catch a confirmed thief counts as stealing
