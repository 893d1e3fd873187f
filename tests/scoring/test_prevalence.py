"""Probabilities against a world in which Bayes' rule gives the answer."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from meterhound.evaluation.calibration import fit_to_unlabelled
from meterhound.scoring.prevalence import Census, estimate

NO_VISITS = pd.DataFrame()


def evidence_of(theft, rng):
    """Normal with a variance of twice its mean, which makes it its own log likelihood ratio."""
    return rng.normal(np.where(theft, 6, -6), np.sqrt(12))


@pytest.mark.parametrize("prevalence", [0.005, 0.03, 0.15])
def test_the_scores_mixture_gives_the_prevalence(prevalence):
    rng = np.random.default_rng(0)
    theft = rng.random(20_000) < prevalence
    evidence = evidence_of(theft, rng)
    found = estimate(Census.of(evidence), 0.01, None, NO_VISITS)
    assert found.low < prevalence < found.high < 10 * found.low
    top = evidence.argsort()[-theft.sum() :]
    assert found.curve.probability(evidence[top]).sum() == pytest.approx(theft[top].sum(), rel=0.15)


@pytest.mark.parametrize(("hit_rate", "unseen"), [(0.5, 0), (1, 0.1)])
def test_visits_correct_a_model_that_is_too_sure_or_is_blind_to_some_thieves(hit_rate, unseen):
    rng = np.random.default_rng(0)
    evidence = evidence_of(suspicious := rng.random(20_000) < 0.03, rng)
    theft = rng.random(20_000) < np.where(suspicious, hit_rate, unseen)
    visited = np.r_[evidence.argsort()[-300:], 0:300]
    outcome = np.where(theft[visited], "theft", "clean")
    visits = pd.DataFrame({"evidence": evidence[visited], "outcome": outcome, "random": visited < 300, "age_days": 0})
    before, after = (estimate(Census.of(evidence), 0.01, None, each) for each in (NO_VISITS, visits))
    assert before.share != pytest.approx(theft.mean(), rel=0.5)
    assert after.share == pytest.approx(theft.mean(), rel=0.3) and after.low < theft.mean() < after.high
    assert after.curve.probability(evidence[visited[:300]]).mean() == pytest.approx(hit_rate, abs=0.07)


def test_thieves_cannot_take_more_than_their_areas_lost():
    rng = np.random.default_rng(0)
    evidence, kwh = evidence_of(rng.random(20_000) < 0.1, rng), np.full(20_000, 100.0)
    ample, scant = (estimate(Census.of(evidence, kwh, lost), 0.01, None, NO_VISITS) for lost in (400_000, 20_000))
    assert ample.share == pytest.approx(0.1, rel=0.2) and "areas' loss" in ample.source
    assert scant.share < 0.04


def test_thieves_whom_nobody_caught_are_counted_from_known_ones():
    rng = np.random.default_rng(0)
    everyone, thieves = evidence_of(rng.random(20_000) < 0.05, rng), evidence_of(np.ones(1000, bool), rng)
    calibration = fit_to_unlabelled(expit(everyone + 2), expit(thieves + 2))
    assert calibration.prevalence == pytest.approx(0.05, rel=0.1)
    at = np.array([2.0, 4.0, 8.0])
    assert calibration.probability(expit(at + 2), 0.05) == pytest.approx(expit(at + logit(0.05)), abs=0.1)


def test_a_list_states_its_estimate_and_knows_no_visit_after_its_period(run, district):
    may = run.score(district.tables(), period="2013-05", top=20)
    visits = may[["customer_id"]].assign(date="2013-06-03", outcome="theft")
    tables = district.tables(inspections=visits)
    assert run.score(tables, period="2013-05", top=20, lists=may)["probability"].equals(may["probability"])
    alone, informed = (run.score(tables, lists=lists) for lists in ([], may))
    assert informed["prevalence_source"][0].endswith("20 visits")
    assert informed["assumed_prevalence"][0] > 2 * alone["assumed_prevalence"][0]
    assert alone["assumed_prevalence"][0] == pytest.approx(alone["probability"][alone["rank"].notna()].mean(), 0.03)
