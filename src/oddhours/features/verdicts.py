"""Analysts' verdicts, as detectors and alerts both read them."""

import json
from dataclasses import dataclass
from datetime import date
from typing import Literal

from oddhours.storage.store import Store

Decision = Literal["confirmed", "benign", "inconclusive"]


@dataclass(frozen=True)
class Verdict:
    """A decision that counts from the day after `day`, on the alert as it stood from `first_day` to `last_day`."""

    number: int
    alert: str
    person: str
    verdict: Decision
    day: date
    first_day: date
    last_day: date
    levels: dict[str, float]
    shares: dict[str, float]  # what each behaviour added to the alert's score
    replaced: date | None = None  # the day of the alert's next verdict

    @property
    def confirmed(self) -> bool:
        return self.verdict == "confirmed"

    def holds_on(self, day: date) -> bool:
        return self.day < day <= (self.replaced or date.max)


def list_verdicts(store: Store, detector: str, person: str | None = None, before: date | None = None) -> list[Verdict]:
    """The verdicts that were not undone, in the order of their days, as if there were none from `before` on."""
    rows = store.query(
        "SELECT v.*, person, lead(day) OVER (PARTITION BY alert ORDER BY v.id) AS replaced "
        "FROM verdicts AS v JOIN alerts AS a ON a.id = v.alert "
        "WHERE detector = ? AND person = coalesce(?, person) AND coalesce(day < ?, true) ORDER BY day, v.id",
        (detector, person, before and before.isoformat()),
    )
    return [
        Verdict(
            row["id"],
            row["alert"],
            row["person"],
            row["verdict"],
            date.fromisoformat(row["day"]),
            date.fromisoformat(row["first_day"]),
            date.fromisoformat(row["last_day"]),
            json.loads(row["levels"]),
            {behaviour: value for behaviour, value, _ in json.loads(row["shares"]) if value > 0},
            row["replaced"] and date.fromisoformat(row["replaced"]),
        )
        for row in rows
    ]
