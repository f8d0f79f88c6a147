"""A stream and its habits, cut into the batches of one shape that the network takes."""

import numpy as np

from oddhours.detectors.flow.habits import AT, Expected, gaps_after, repeats
from oddhours.features.streams import BREADTHS, KINDS, SIZES, Stream, places
from oddhours.models.flow.clock import DAY, GAP_EDGES, GAPS, SLOT, SLOTS, exposures
from oddhours.models.flow.network import STATE, Events, Habit

BATCH = 2048
CLASSES = (len(KINDS), SIZES, BREADTHS)


class Inputs:
    """`order` lists the stream's rows by person and time; batches are runs of it."""

    def __init__(self, stream: Stream, expected: Expected, last_time: np.ndarray) -> None:
        self.stream, self._expected = stream, expected
        self.order = np.argsort(stream.who, kind="stable")
        self.person_day = np.cumsum(stream.opens) - 1
        self.time = stream.day.astype(np.int64) * DAY + stream.second
        self._gaps, self._repeats, self._places = gaps_after(stream), repeats(stream), places(stream.opens)
        self._ends = np.where(self._gaps == GAPS, DAY, np.roll(stream.second, -1))
        self._elapsed = np.empty(len(stream), np.float32)
        who, time = stream.who[self.order], self.time[self.order]
        self._elapsed[self.order] = time - np.where(np.diff(who, prepend=-1), last_time[who], np.roll(time, 1))

        self._clock = expected.shares("clock")
        self._left = np.cumsum(self._clock[:, :, ::-1], axis=2)[:, :, ::-1]
        self._marks = np.log(np.concatenate([expected.shares(name) for name in ("kind", "size", "breadth")], axis=2))
        gaps = expected.shares("gap")
        left = np.cumsum(gaps[:, :, ::-1], axis=2)[:, :, ::-1]
        # Were the working day eight even hours, this intensity would give the habitual gaps.
        self._hazard = np.log(np.log(left[:, :, :-1] / left[:, :, 1:]) * (DAY / 3 / np.diff(GAP_EDGES)) + 1e-4)
        days, volume = np.moveaxis(expected.histograms[:, :, AT["volume"]], 2, 0)
        self.past_days = days[0]
        usual = (volume + volume[1] / (days[1] + 1)) / (days + 1)
        anyone = np.broadcast_to(np.arange(2)[:, None], days.shape)
        new = np.log(expected.shares("known")[:, :, 0])
        self._context = np.stack([anyone, (1 - anyone) * np.log1p(days) / 2, usual - 1.5, new / 2 + 1], axis=2)

    def openings(self) -> np.ndarray:
        """[2, person-days]: the log density of the first event's time."""
        opening = 0.85 * self._expected.shares("opening") + 0.15 * self._clock
        slots = self.stream.second[self.stream.opens] // SLOT
        return np.asarray(np.log(opening[:, np.arange(len(slots)), slots] / SLOT))

    def events(self, rows: np.ndarray, states: np.ndarray | None = None) -> Events:
        """Up to `BATCH` rows of `order`. `states` has each person's state before their first row here."""
        weight = np.arange(BATCH) < len(rows)
        rows = rows.take(np.arange(BATCH), mode="clip")
        stream = self.stream.take(rows)
        present = stream.tokens >= 0
        return Events(
            weight.astype(np.float32),
            np.diff(stream.who, prepend=-1) != 0,
            np.zeros((BATCH, STATE), np.float32) if states is None else states[stream.who],
            self._elapsed[rows],
            stream.second.astype(np.float32),
            self._places[rows].astype(np.float32),
            np.stack([stream.kind, stream.size, stream.breadth], axis=1).astype(np.int32),
            self._gaps[rows].astype(np.int32),
            # The recipients of one message come together, so they are not each a piece of evidence.
            (present / np.sqrt(np.maximum(present.sum(axis=1, keepdims=True), 1))).astype(np.float32),
        )

    def habits(self, rows: np.ndarray) -> Habit:
        """What was expected of the same rows."""
        rows = rows.take(np.arange(BATCH), mode="clip")
        second, day = self.stream.second[rows], self.person_day[rows]
        days, profile = np.unique(day, return_inverse=True)
        ends, tokens, context = (
            self._ends[rows],
            self._expected.tokens.take(rows, axis=1),
            self._context.take(day, axis=1),
        )
        slot = second // SLOT
        # How usual it is to be at work now, how much of a usual day is left, and how far along its count this one is.
        now, left = np.log(self._clock[:, day, slot] * SLOTS) / 2, np.log(self._left[:, day, slot]) / 2
        standing = np.stack([now, left, np.log1p(self._places[rows]) - context[:, :, 2] - 1.5], axis=2)
        habits = (
            np.concatenate([context, standing], axis=2),
            self._marks.take(day, axis=1),
            self._hazard.take(day, axis=1),
            exposures(self._clock[:, days], profile, second, ends),
            np.log(self._clock[:, day, np.minimum(ends, DAY - 1) // SLOT] / SLOT),
            np.stack(np.broadcast_arrays(tokens, tokens[1], self._repeats[rows]), axis=3),
        )
        return Habit(*(np.asarray(each, np.float32) for each in habits))
