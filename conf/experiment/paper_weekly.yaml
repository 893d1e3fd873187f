# @package _global_
defaults:
  - override /model: lstm_wnn

name: paper_weekly
model:
  front_end: null
  learning_rate: 0.002
  weight_decay: 0
  averaging: 0
data:
  variation: 0
  split: rows
  test_share: 0.3
  val_share: 0.07
  tampering:
    schedule: weeks
    rate: 0.2
    shares: {scale: 0.1, bypass: 0.2, random_scale: 0.2, random_mean: 0.2, flatten: 0.1, reverse: 0.2}
  exam: {schedule: weeks}
patience: 10
trainer:
  max_epochs: 30
threshold: 0.5  # the larger of the two outputs

comparisons:
  rules:
    title: "Our rules: split by customer, threshold fixed on validation"
    settings:
      data: {split: customer, val_share: 0.15}
      threshold: null

paper:
  protocol: "The paper's protocol: weeks shuffled 7:3, the larger output decides"
  metrics: [dr, fpr, bdr, dr_at_fpr]
  reported: []
  departures:
    - The paper's data is the Irish CER trial. Its table of results is not in the text that we have, so none is quoted.
    - The six tampering modes are Jokar and others' (2016), which fit the paper's prose. Training theft is drawn afresh each epoch.
    - Each LSTM reads ${model.readings_per_step} values a step. The literal reading is model.readings_per_step=1.
    - Readings enter as standardised logarithms, and gaps are filled from the same week.
    - A tenth of the paper's training share is held out to choose the epoch.
    - An epoch is a fresh draw of at most ${data.epoch_size} training weeks, and not a pass over them all.
    - The learning rate, the batch size and the wavelet layer's width are ours.
