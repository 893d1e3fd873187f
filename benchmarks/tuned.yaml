# The peers' winners in tune.py. Those of our own detectors are their defaults, in conf/experiment.
labelled lightgbm: model.trees=200 model.learning_rate=0.0692 model.num_leaves=31 model.min_data_in_leaf=20 model.feature_fraction=0.849 model.bagging_fraction=0.889 model.lambda_l2=40.7
labelled wide_deep: model.wide=64 model.channels=[16] model.deep=128 model.dropout=0.234 model.learning_rate=0.00922 model.positive_weight=4.03
monthly lightgbm: model.trees=200 model.learning_rate=0.0265 model.num_leaves=31 model.min_data_in_leaf=20 model.feature_fraction=0.97 model.bagging_fraction=0.834 model.lambda_l2=46.7
monthly wide_deep: model.wide=4 model.channels=[32] model.deep=32 model.dropout=0.387 model.learning_rate=0.00149 model.positive_weight=3.7
tou lightgbm: model.trees=600 model.learning_rate=0.095 model.num_leaves=63 model.min_data_in_leaf=5 model.feature_fraction=0.341 model.bagging_fraction=0.992 model.lambda_l2=3.46
weekly decision_tree: model.depth=24 model.min_leaf=18 model.min_gain=0 data.features=hand data.tampering.rate=0.15
weekly fuzzy: model.recall=0.932 model.parameters=28 model.rules=128 model.blur=0.167 data.features=hand data.tampering.rate=0.496
weekly hierarchical_nn: model.hidden=[128,64,128] model.first_stage_c=2.0 model.dropout=0.0985 model.learning_rate=0.0023 data.features=hand data.tampering.rate=0.487
weekly lightgbm: model.trees=300 model.learning_rate=0.0746 model.num_leaves=127 model.min_data_in_leaf=10 model.feature_fraction=0.328 model.bagging_fraction=0.733 model.lambda_l2=0.541
weekly os_elm, RBF: model.nodes=2000 model.sharpness=0.775 model.ridge=0.0022 data.features=hand data.tampering.rate=0.353
weekly os_elm, sigmoid: model.nodes=1000 model.sharpness=3.75 model.ridge=0.148 data.features=hand data.tampering.rate=0.487
weekly svm: model.c=6.44 model.gamma=0.672 data.features=long_term data.tampering.rate=0.201
weekly wide_deep: model.wide=16 model.channels=[16,32] model.deep=64 model.dropout=0.272 model.learning_rate=0.00264 model.positive_weight=1.31
