# @package _global_
defaults:
  - /fitting/one_step
  - _self_

name: scikit_learn
model:
  _target_: lightning_modules.scikit_learn.ScikitLearn
  classifier:  # any of scikit-learn's, with its own arguments
    _target_: sklearn.pipeline.Pipeline
    steps:
      impute: {_target_: sklearn.impute.SimpleImputer, keep_empty_features: true}
      scale: {_target_: sklearn.preprocessing.StandardScaler}
      classify: {_target_: sklearn.linear_model.LogisticRegression, C: 1, solver: newton-cholesky}
data:
  features: hand
