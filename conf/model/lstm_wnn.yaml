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
  front_end: db2          # any discrete PyWavelets family, or null
  bfloat16: true          # train the LSTMs in it, on processors that have it built in
  learning_rate: 0.005
  weight_decay: 0.25
  averaging: 0.997
  positive_weight: 1
data:
  epoch_size: 16384
  variation: 0.35
  tampering:
    # Most of what is hard to see. One scaled week looks like a smaller home, so it would teach only noise.
    shares: {scale: 0.02, bypass: 0.25, random_scale: 0.3, random_mean: 0.13, flatten: 0.08, reverse: 0.22}
check_growth: 0.25
patience: 25
trainer:
  max_epochs: 75
