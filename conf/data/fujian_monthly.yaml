# @package _global_
defaults:
  - override /objective: top_n

objective:
  min_dr: 0.5  # catches are scarce
data:
  _target_: datamodules.monthly.module.MonthlyData
  simulator: {customers: 3000, days: 730, seed: 0}
  split: time
  test_share: 0.25
  val_share: 0.25

  lists: field          # or published: the paper's blacklist and whitelist
  loss_threshold: 0.09  # for the whitelist, and for the high-loss-day feature
  unlisted_weight: 0.5  # of a negative off the whitelist, in a stage that does not see line loss
  trusted_weight: 3     # of a customer whom an inspection found honest
  case_weight: 1        # of a real case, beside injected theft

  # Theft injected into the training part. Needs features=balance or context.
  injection:
    rate: 0
    shares: &kinds {scale: 0.4, random_scale: 0.1, some_days: 0.2, stopped: 0.12, clip: 0.05, offset: 0.05, peak_hours: 0.08}
    alarm_rate: 0.2
    size_bias: 0.6    # the odds of being a thief rise with use, to this power
    area_spread: 1    # the coefficient of variation of areas' theft rates; 0: all alike
    habits: {ease_in: 0, use_more: 0, pause: 0}  # the share of thieves who have each
    backwards: 0      # the share of draws in which time runs backwards

  exam:
    horizon_days: 45
    min_days: 10          # a month read on fewer days is not scored
    population: everyone  # or lists: the paper's own, whose labels leak
    list_loss_threshold: 0.09
    min_cases: 0          # with fewer cases than this, validation and test get injected thefts
    injection: {rate: 0.1, shares: *kinds, alarm_rate: 0.2, size_bias: 0.6, area_spread: 0}
    unseen: [fixed_reading, replayed, big_appliances, creeping]  # never trained on; evaluated if min_cases is set
