"""Alerts, their days and their verdicts, as the database holds them. Nothing here is masked."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from sqlite3 import Row
from typing import Literal, NamedTuple, get_args

from oddhours.detectors import DEFAULT, NAMES
from oddhours.errors import NotFoundError
from oddhours.features.verdicts import Decision as Decision
from oddhours.storage.store import Store

Status = Literal["open", "confirmed", "benign", "inconclusive", "withdrawn"]
DECISIONS: tuple[Decision, ...] = get_args(Decision)
STATUSES: tuple[Status, ...] = get_args(Status)
ALERT_ID = re.compile(r"(?:a-?)?0*([0-9]{1,18})", re.IGNORECASE)


class Share(NamedTuple):
    """What one behaviour adds to a day's risk."""

    behaviour: str
    value: float
    level: float | None


@dataclass(frozen=True)
class OddDay:
    """A day on which a person's risk reached the threshold."""

    person: str
    day: date
    score: float  # without what verdicts and exceptions cleared
    raises: bool  # whether what no analyst has judged yet reaches the threshold too
    shares: tuple[Share, ...]


@dataclass(frozen=True)
class Alert:
    """An episode: one person's run of odd days."""

    id: str
    detector: str
    person: str
    first_day: date
    last_day: date
    peak_day: date
    score: float
    shares: tuple[Share, ...]  # of the peak day, largest first
    status: Status
    verdict: Decision | None  # a withdrawn alert keeps it
    verdict_day: date | None
    outgrown: bool  # events that came after its verdict added as much as it takes to raise an alert
    previous: str | None  # the decided alert that this one follows
    assignee: str | None
    revision: int
    raised: datetime


def find_alert(store: Store, name: str) -> Alert:
    """The alert that is called `A-17`, or `a17`, or `17`."""
    typed = ALERT_ID.fullmatch(name.strip())
    found = select_alerts(store, "id = ?", [f"A-{typed[1]}"]) if typed else []
    if not found:
        raise NotFoundError("There is no such alert. `oddhours alerts --status all` lists their ids, such as A-17.")
    return found[0]


def list_alerts(store: Store, detector: str, person: str | None = None) -> list[Alert]:
    """Withdrawn ones too, oldest first."""
    whose, values = ("", [detector]) if person is None else ("AND person = ?", [detector, person])
    return select_alerts(store, f"detector = ? {whose} ORDER BY first_day, number", values)


def select_alerts(store: Store, clauses: str, values: Sequence[object]) -> list[Alert]:
    return [_alert(row) for row in store.query(f"SELECT * FROM alert_states WHERE {clauses}", values)]


def list_odd_days(
    store: Store, detector: str, person: str, since: date = date.min, until: date = date.max
) -> list[OddDay]:
    rows = store.query(
        "SELECT * FROM odd_days WHERE detector = ? AND person = ? AND day BETWEEN ? AND ? ORDER BY day",
        (detector, person, since.isoformat(), until.isoformat()),
    )
    return [
        OddDay(person, date.fromisoformat(row["day"]), row["score"], bool(row["raises"]), _shares(row)) for row in rows
    ]


def thresholds(store: Store, detector: str, since: date = date.min, until: date = date.max) -> dict[date, float]:
    """The threshold of each day for which alerts have been worked out."""
    rows = store.query(
        "SELECT day, threshold FROM thresholds WHERE detector = ? AND day BETWEEN ? AND ? ORDER BY day",
        (detector, since.isoformat(), until.isoformat()),
    )
    return {date.fromisoformat(day): threshold for day, threshold in rows}


def newest_day(store: Store, detector: str) -> date | None:
    """The last day for which alerts have been worked out."""
    return _day(store.query("SELECT max(day) FROM thresholds WHERE detector = ?", (detector,))[0][0])


def alerting_detectors(store: Store) -> list[str]:
    return [row[0] for row in store.query("SELECT DISTINCT detector FROM thresholds ORDER BY 1")]


def main_detector(store: Store) -> str:
    """Whose scores and alerts are meant when none is named: the default's, unless only others have been run."""
    alerting = alerting_detectors(store)
    return next((name for name in (DEFAULT, *NAMES) if name in alerting), DEFAULT)


def _alert(row: Row) -> Alert:
    return Alert(
        id=row["id"],
        detector=row["detector"],
        person=row["person"],
        first_day=date.fromisoformat(row["first_day"]),
        last_day=date.fromisoformat(row["last_day"]),
        peak_day=date.fromisoformat(row["peak_day"]),
        score=row["score"],
        shares=_shares(row),
        status=row["status"],
        verdict=row["verdict"],
        verdict_day=_day(row["verdict_day"]),
        outgrown=bool(row["outgrown"]),
        previous=row["previous"],
        assignee=row["assignee"],
        revision=row["revision"],
        raised=datetime.fromisoformat(row["raised"]),
    )


def _shares(row: Row) -> tuple[Share, ...]:
    return tuple(Share(*share) for share in json.loads(row["shares"]))


def _day(text: str | None) -> date | None:
    return None if text is None else date.fromisoformat(text)
