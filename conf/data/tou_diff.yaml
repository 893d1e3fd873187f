# @package _global_
defaults:
  - override /objective: macro_f1

monitor: macro_f1
data:
  _target_: datamodules.tou.module.TouData
  simulator: {customers: 1500, months: 26, seed: 0}

  # Training events, injected into the normal months and drawn afresh each epoch.
  injection:
    copies: 1    # of the training meters that receive events; 0: recorded events alone
    rate: 0.3    # the chance that an event starts in a month
    weight: 0.3  # of all the copies together, against the recorded months
    shares: &shares
      stuck_register: 1
      clock_error: 1
      reversed_wiring: 1
      fast_meter: 1
      slow_meter: 0.25
      car_charger: 1
      heating: 1
      solar_roof: 1
      appliances_removed: 1
      shunt: 2
      timed_bypass: 1
      register_tampering: 1
      tariff_fraud: 0.25
      swapped_registers: 0
      racing_register: 0
      home_office: 0
      cold_store: 0
      capped_meter: 0
      unmetered_circuit: 0

  exam:
    year_on_year: true  # false: for under 13 months of registers
    # A validation or test part with fewer recorded events of any cause gets injected ones too, drawn once.
    min_events: 10
    rate: 0.1
    shares: *shares
    # Never injected in training, whatever their share. Validation and test are measured once more with these alone.
    unseen: [swapped_registers, racing_register, home_office, cold_store, capped_meter, unmetered_circuit]
