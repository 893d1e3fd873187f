import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import binomtest
from sklearn import metrics

from lightning_modules.metrics.detection import DetectionMetrics, bayesian_detection_rate, threshold_reaching
from lightning_modules.metrics.verdicts import verdict_metrics
from meterhound.evaluation.calibration import fit_calibration
from meterhound.evaluation.tiers import tier_table


def figures(scores, theft, customers=None, threshold=0.5, n=2, fpr=0.1):
    metric = DetectionMetrics(threshold, prior=0.2, fpr=fpr, n=n)
    customers = range(len(scores)) if customers is None else customers
    metric.update(torch.tensor(scores, dtype=torch.float64), torch.tensor(theft).bool(), torch.tensor(list(customers)))
    return metric.compute()


@given(st.integers(0, 10_000), st.sampled_from([1, 2, 6]))
def test_figures_agree_with_scikit_learn_even_with_ties(seed, decimals):
    rng = np.random.default_rng(seed)
    theft = np.r_[True, False, rng.random(200) < 0.2]
    scores = expit(rng.normal(theft, 1)).round(decimals)
    found = figures(scores, theft)
    fpr, dr, _ = metrics.roc_curve(theft, scores, drop_intermediate=False)
    assert found["auroc"] == pytest.approx(metrics.roc_auc_score(theft, scores))
    assert found["average_precision"] == pytest.approx(metrics.average_precision_score(theft, scores))
    assert found["dr_at_fpr"] == pytest.approx(dr[fpr <= 0.1].max())
    assert found["dr"] == pytest.approx(metrics.recall_score(theft, scores >= 0.5))
    assert found["fpr"] == pytest.approx(1 - metrics.recall_score(~theft, scores < 0.5))


def test_bdr_by_hand():
    assert bayesian_detection_rate(dr=0.9, fpr=0.05, prior=0.2) == pytest.approx(0.18 / (0.18 + 0.04))
    assert bayesian_detection_rate(dr=0, fpr=0, prior=0.2) == 0


def test_threshold_is_the_highest_that_reaches_the_rate():
    scores = torch.tensor([0.1 * step for step in range(1, 11)] + [0.95], dtype=torch.float64)
    theft = torch.tensor([True] * 10 + [False])
    assert threshold_reaching(0.9, scores, theft) == pytest.approx(0.2)
    assert threshold_reaching(0.91, scores, theft) == pytest.approx(0.1)


def test_rule_7_top_n_counts_a_customer_once():
    found = figures([0.9, 0.8, 0.7, 0.6, 0.1], [1, 1, 1, 0, 0], customers=[7, 7, 7, 8, 9])
    assert (found["top_n"], found["top_n_ceiling"]) == (0.5, 0.5)


@given(st.permutations([1, 1, 0, 0, 0, 0, 0, 0]))
def test_rule_7_ties_earn_nothing_from_row_order(theft):
    assert figures([0.5] * 8, theft)["top_n"] == 0.25


def test_self_faults_are_misses():
    rng = np.random.default_rng(0)
    labels, verdicts = rng.integers(4, size=500), rng.integers(6, size=500)
    found = verdict_metrics(torch.tensor(verdicts), torch.tensor(labels))
    assert found["macro_f1"] == pytest.approx(metrics.f1_score(labels, verdicts, labels=[1, 2, 3], average="macro"))
    assert found["self_fault_rate"] == pytest.approx((verdicts >= 4).mean())


def test_tiers_by_hand():
    theft = np.r_[[True] * 8, [False] * 2, [True] * 3, [False] * 7, [True], [False] * 9]
    rows = pd.DataFrame({"score": np.linspace(0.9, 0.32, 30), "theft": theft, "customer": range(30)})
    table = tier_table(rows, [10, 20, 500])
    assert table["hits"].tolist() == [8, 3, 1]
    assert table["lowest_score"].tolist() == pytest.approx([0.72, 0.52, 0.32])
    assert table["recall"].tolist() == pytest.approx([8 / 12, 11 / 12, 1])
    assert table["precision_at_least"][1] == pytest.approx(binomtest(3, 10, alternative="greater").proportion_ci().low)
    assert table["worth_a_visit"].tolist() == [True, False, False]  # 30% of ten is not shown to clear 20%


def test_probabilities_follow_bayes_at_another_prevalence():
    rng = np.random.default_rng(0)
    theft = rng.random(40_000) < 0.3
    evidence = rng.normal(2 * theft - 1, 1)  # so the log likelihood ratio is twice the evidence
    calibration = fit_calibration(pd.DataFrame({"score": expit(5 * evidence + 1), "theft": theft}))
    at = np.array([0.0, 1.0, 2.0])
    assert calibration.probability(expit(5 * at + 1), 0.01) == pytest.approx(expit(2 * at + np.log(1 / 99)), rel=0.1)
