from dataclasses import replace

import numpy as np
import pytest

from oddhours.detectors.flow import habits
from oddhours.detectors.flow.evidence import day_evidence
from oddhours.detectors.flow.process import fit_process, read_process
from oddhours.evaluation.metrics import roc_auc
from oddhours.evaluation.prediction import poisson_likelihood
from oddhours.features.streams import MOST_TOKENS, Stream

PEOPLE, DAYS, LATER = 12, 60, 40
OPENS, CLOSES = 9 * 3600, 17 * 3600
# After an event of kind 0 the next comes soon and is mostly of kind 1; after one of kind 1, late, and is of either.
MEAN_GAP = (120.0, 1800.0)
CHANCE_OF_KIND_1 = (0.9, 0.3)


def simulate():
    """The stream, and each event's true log likelihood of time and kind."""
    chance, rows = np.random.default_rng(0), []
    for day in range(DAYS):
        for who in range(PEOPLE):
            second, kind = OPENS, 1
            while (gap := chance.exponential(MEAN_GAP[kind])) < CLOSES - second:
                after = int(chance.random() < CHANCE_OF_KIND_1[kind])
                truth = np.log(abs(1 - after - CHANCE_OF_KIND_1[kind]) / MEAN_GAP[kind]) - gap / MEAN_GAP[kind]
                second, kind = second + gap, after
                rows.append([who, day, second, kind, 5 * who + chance.integers(8), truth])
            rows[-1][-1] -= (CLOSES - second) / MEAN_GAP[kind]
    *columns, truth = np.array(rows).T
    who, day, second, kind, contact = (column.astype(int) for column in columns)
    tokens = np.full((len(who), MOST_TOKENS), -1)
    tokens[:, 0] = contact
    people = np.array([f"p{number:02}" for number in range(PEOPLE)])
    return Stream(people, who, day, second, kind, 0 * who, 0 * who, tokens, np.arange(len(who), dtype=np.uint64)), truth


STREAM, TRUTH = simulate()


@pytest.fixture(scope="module")
def model():
    return fit_process(STREAM.take(STREAM.day < LATER))


def test_a_known_process_is_recovered(model):
    later = STREAM.day >= LATER
    learnt = read_process(model, {}, STREAM).likelihood[0, later, :2].sum(axis=1).mean()
    truth, poisson = TRUTH[later].mean(), poisson_likelihood(STREAM)[later].mean()
    assert truth - poisson > 0.5
    # More than the truth would mean that the densities do not integrate to one.
    assert truth - 0.08 < learnt < truth + 0.01


def test_reading_on_from_a_stored_state_equals_reading_at_once(model):
    first = read_process(model, {}, STREAM.take(STREAM.day < 17))
    rest = read_process(model, first.state, STREAM.take(STREAM.day >= 17))
    joined = np.concatenate([first.likelihood, rest.likelihood], axis=1)
    np.testing.assert_allclose(joined, read_process(model, {}, STREAM).likelihood, atol=1e-3)


def test_a_days_people_may_be_taken_a_few_at_a_time(model, monkeypatch):
    together = read_process(model, {}, STREAM)
    monkeypatch.setattr(habits, "PEOPLE_AT_ONCE", 5)
    np.testing.assert_allclose(read_process(model, {}, STREAM).likelihood, together.likelihood, atol=1e-4)


def test_a_newcomers_first_day_is_no_evidence(model):
    joined = STREAM.take((STREAM.who != 3) | (STREAM.day >= LATER))
    evidence = day_evidence(read_process(model, {}, joined))[joined.who[joined.opens] == 3]
    assert not evidence[0].any()
    assert evidence[10].any()


def test_a_colleagues_day_scores_high_and_a_busy_day_does_not(model):
    # On every third of the later days, the first person and the last swap accounts.
    swapped = (STREAM.day > DAYS // 2) & (STREAM.day % 3 == 0) & np.isin(STREAM.who, (0, PEOPLE - 1))
    who = np.where(swapped, PEOPLE - 1 - STREAM.who, STREAM.who)
    order = np.lexsort((who, STREAM.day))
    planted = replace(STREAM, who=who).take(order)
    taken = swapped[order][planted.opens]
    scores = day_evidence(read_process(model, {}, planted)).sum(axis=1)
    later = planted.day[planted.opens] > DAYS // 2
    assert roc_auc(taken[later], scores[later]) > 0.99
    events = np.bincount(np.cumsum(planted.opens) - 1)
    assert scores[later & ~taken & (events > np.quantile(events, 0.9))].max() < np.median(scores[taken]) / 2
