# @package _global_
defaults:
  - override /model: multi_column

name: paper_tou
data:
  split: rows
  test_share: 0.3
  batch_size: 128
  injection: {copies: 0}
patience: null
trainer:
  max_epochs: 45

comparisons:
  rules:
    title: "Our rules: split by customer, sites together"
    settings:
      data: {split: customer}

paper:
  protocol: "The paper's network on recorded events, months shuffled 7:3"
  metrics: [macro_f1, self_fault_rate]
  reported: []
  departures:
    - The paper's data is three years of State Grid Jiangsu's, and is not public. It names no split, so months are shuffled.
    - "It reports gains in sensitivity over manual audit: 14.3% for faults, 83.7% for load changes, 36.3% for theft and 34.8% overall. A change-threshold rule stands in for the audit, further down."
    - It trains until no self-fault occurs. We train for a fixed number of epochs, and count self-faults as misses.
    - Its 48 values enter in kWh. Ours are scaled by the meter's past level, and each polynomial layer's input is bounded.
    - An epoch is a fresh draw of at most ${data.epoch_size} training months, and an event weighs ${model.positive_weight} times a normal month.
    - Coefficients belong to each connection. The losses, the optimiser and the binariser's start are ours.
