"""What analysts' verdicts teach: how much each behaviour counts here, and which days were malicious."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pyarrow as pa

from oddhours.detectors import DEFAULT
from oddhours.detectors.fits import scores_table
from oddhours.detectors.interface import SCORES
from oddhours.features.history import History
from oddhours.features.verdicts import Verdict

# However many verdicts there are, a behaviour's weight stays within these. An alert that is half again as strong as
# the threshold is therefore raised whatever was called benign.
LOWEST, HIGHEST = 0.67, 1.2
# A confirmed alert is rarer and better checked than a benign one.
CONFIRMED_VOTES = 2.0
# With this many votes, all one way, a weight has gone half of its way.
HALFWAY_VOTES = 1.0
HALF_LIFE = 365  # days


def read_lessons(history: History) -> list[Verdict]:
    """The verdicts that teach something."""
    return [each for each in history.verdicts(DEFAULT) if each.verdict != "inconclusive"]


def learnt_weights(lessons: Sequence[Verdict], day: date) -> dict[str, float]:
    """What each behaviour is multiplied by on this day; 1 if it is not named.

    An alert votes for or against its behaviours, by their shares of its score. A person has one vote each way on a
    behaviour, so that one noisy account, or one long case, does not speak for everybody.
    """
    votes: dict[str, dict[tuple[str, bool], float]] = {}
    for lesson in lessons:
        if lesson.holds_on(day):
            worth = 0.5 ** ((day - lesson.day).days / HALF_LIFE) * (CONFIRMED_VOTES if lesson.confirmed else 1)
            for behaviour, share in lesson.shares.items():
                cast, voter = votes.setdefault(behaviour, {}), (lesson.person, lesson.confirmed)
                cast[voter] = max(cast.get(voter, 0.0), worth * share / sum(lesson.shares.values()))
    weights = {}
    for behaviour, cast in votes.items():
        lean = sum(vote if confirmed else -vote for (_, confirmed), vote in cast.items())
        lean /= sum(cast.values()) + HALFWAY_VOTES
        weights[behaviour] = 1 + lean * (HIGHEST - 1 if lean > 0 else 1 - LOWEST)
    return weights


def scores_during(history: History, detector: str, lessons: Sequence[Verdict]) -> list[pa.Table]:
    """For each lesson, the detector's stored scores for its person and days."""
    if not lessons:
        return []
    since, people = min(each.first_day for each in lessons), {each.person for each in lessons}
    scores = history.stored(scores_table(detector), since, SCORES, people)
    who, days = np.array(scores["person"].to_pylist(), str), scores["day"].to_numpy()
    return [
        scores.filter(
            (who == each.person) & (days >= np.datetime64(each.first_day)) & (days <= np.datetime64(each.last_day))
        )
        for each in lessons
    ]
