# @package _global_
defaults:
  - override /data: cer_weekly

name: lstm_wnn
model:
  _target_: lightning_modules.lstm_wnn.LstmWnn
  widths: [240, 144, 48]  # one LSTM each
  readings_per_step: 48
  hidden: [32]            # layers of wavelet nodes
  wavelet: morlet         # morlet, morl, mexh, gaus1 to gaus8
  front_end: haar         # any discrete PyWavelets family, or null
  bfloat16: true          # train the LSTMs in it, on processors that have it built in
  learning_rate: 0.003
  weight_decay: 0.05
  averaging: 0.99
  positive_weight: 1
data:
  epoch_size: 16384
trainer:
  max_epochs: 20
