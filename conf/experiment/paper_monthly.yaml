# @package _global_
defaults:
  - override /model: lenet_dnn

name: paper_monthly
data:
  simulator: {customers: 4000, days: 1096}
  split: rows
  test_share: 0.3
  val_share: 0.07
  repeats: 10
  lists: published
  epoch_size: 8192
  exam: {population: lists}

comparisons:
  by_year:
    title: "Ours, the paper's experiment 2: its lists, the last third of the months tested"
    settings:
      data: {split: time, test_share: 0.333, val_share: 0.15, repeats: 1}
  lists_in_field:
    title: "Our rules: trained on the paper's lists, tested on everyone"
    settings:
      data: {split: time, test_share: 0.333, val_share: 0.25, repeats: 1, exam: {population: everyone}}
  rules:
    title: "Our rules: trained on our lists, tested on everyone"
    settings:
      data: {split: time, test_share: 0.333, val_share: 0.25, repeats: 1, lists: field, exam: {population: everyone}}

paper:
  protocol: "Ours, the paper's experiment 1: its lists, ten 7:3 splits"
  metrics: [top_n, top_n_ceiling]
  tier_totals: true
  reported:
    - {Protocol: "The paper, experiment 1 (Fujian)", Precision in the top 100: "0.78", "Six tiers: hits, precision, recall": "565, 0.4346, 0.3818"}
    - {Protocol: "The paper, experiment 2 (Fujian)", Precision in the top 100: "0.83", "Six tiers: hits, precision, recall": "473, 0.3638, 0.3343"}
  departures:
    - The paper's data, about 900,000 customer-months from Fujian, is not public.
    - Its "ten-fold cross-validation with a 7:3 split" is read as ten repeated 7:3 splits.
    - Its second experiment needs three years. With less, the last third of the months is tested.
    - Split of the training share is held out to choose the epoch, and the second stage learns from out-of-fold scores.
    - An epoch has every theft, but only a fresh draw of the honest months, for about ${data.epoch_size} samples.
    - In the loss, a theft weighs ${model.positive_weight} times as much as an honest month.
    - A day whose line loss is missing or negative keeps its area off the whitelist.
