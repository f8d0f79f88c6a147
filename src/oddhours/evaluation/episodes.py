"""The alerts that a fixed threshold would have raised, for judging a score apart from its alerting."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oddhours.alerts.episodes import GAP_DAYS


@dataclass(frozen=True)
class Hindsight:
    """The threshold that alerts most insiders within an allowance of false alerts."""

    allowance: int
    alerted: int
    false_alerts: int
    threshold: float


def recent_peak(
    people: NDArray[np.intp], days: NDArray[np.datetime64], scores: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Each row's highest score in that person's seven days before. Rows are sorted by both.

    A row starts an episode at exactly the thresholds t with peak < t <= score.
    """
    peak = np.full(len(scores), -np.inf)
    for back in range(1, GAP_DAYS + 1):
        near = (people[back:] == people[:-back]) & (days[back:] - days[:-back] <= GAP_DAYS)
        peak[back:] = np.maximum(peak[back:], np.where(near, scores[:-back], -np.inf))
    return peak


def best_threshold(
    people: NDArray[np.intp],
    days: NDArray[np.datetime64],
    scores: NDArray[np.float64],
    true_if_raised: NDArray[np.bool_],
    allowance: int,
) -> Hindsight:
    """Try every threshold. Of those that alert equally many, take the fewest false alerts."""
    peak = recent_peak(people, days, scores)
    starts = scores > peak
    thresholds = np.unique(scores[starts & true_if_raised])[::-1]

    def raised(rows: NDArray[np.bool_] | NDArray[np.intp]) -> NDArray[np.intp]:
        below_score, below_peak = (np.searchsorted(np.sort(values[rows]), thresholds) for values in (scores, peak))
        return below_peak - below_score

    false_alerts = raised(starts & ~true_if_raised)
    true_rows = np.flatnonzero(starts & true_if_raised)
    alerted = np.zeros(len(thresholds), dtype=np.intp)
    for insider in np.unique(people[true_rows]):
        alerted += raised(true_rows[people[true_rows] == insider]) > 0
    allowed = np.flatnonzero(false_alerts <= allowance)
    if not len(allowed):
        return Hindsight(allowance, 0, 0, float("nan"))
    best = allowed[np.lexsort((false_alerts[allowed], -alerted[allowed]))[0]]
    return Hindsight(allowance, int(alerted[best]), int(false_alerts[best]), float(thresholds[best]))
