import equinox as eqx
import numpy as np
import pytest
from scipy import integrate

from oddhours.models.flow.clock import DAY, GAP_EDGES, GAPS, SLOT, SLOTS, exposures, gap_class
from oddhours.models.flow.fitting import untrained
from oddhours.models.flow.network import CONTEXT, SOURCES, STATE, Events, Habit, Network
from oddhours.models.weights import to_arrays

CLASSES = (3, 4)


def random_batch(n=64):
    """A network whose heads do not give zero, events and habits, all in NumPy's arrays."""
    chance = np.random.default_rng(0)

    def shares(*shape):
        return chance.uniform(0.1, 1, (2, n, *shape))

    events = Events(
        weight=np.ones(n),
        restarts=np.isin(np.arange(n), [0, 11, 12, 30]),
        stored=chance.normal(size=(n, STATE)),
        elapsed=chance.exponential(300, n) * chance.integers(2, size=n),
        second=chance.uniform(0, DAY, n),
        place=np.arange(n, dtype=float),
        marks=chance.integers(3, size=(n, 2)),
        gap=chance.integers(GAPS + 1, size=n),
        tokens=np.ones((n, 2)),
    )
    habits = Habit(shares(CONTEXT), -shares(sum(CLASSES)), -shares(GAPS), shares(GAPS), -shares(), shares(2, SOURCES))
    stored = to_arrays(untrained(CLASSES, np.array(0, np.uint32)))
    moved = {name: values + chance.normal(0, 0.1, values.shape) for name, values in stored.items()}
    return Network.of(CLASSES, moved), events, habits


def test_numpy_scores_what_jax_fits():
    def read(network, events, habits):
        return network.likelihood(*network.states(events), events, habits)

    batch = random_batch()
    for scored, fitted in zip(read(*batch), eqx.filter_jit(read)(*batch), strict=True):
        assert isinstance(scored, np.ndarray)
        np.testing.assert_allclose(scored, fitted, rtol=1e-4, atol=1e-4)


def test_the_scan_equals_the_recurrence():
    network, events, _ = random_batch()
    (decay, gate, value), (before, after) = network.steps(events), network.states(events)
    state = None
    for at in range(len(before)):
        state = decay[at] * (events.stored[at] if events.restarts[at] else state)
        np.testing.assert_allclose(before[at], state, atol=1e-5)
        state = gate[at] * state + (1 - gate[at]) * value[at]
        np.testing.assert_allclose(after[at], state, atol=1e-5)


@pytest.mark.parametrize(("start", "end"), [(0, DAY), (30_123, 30_123), (30_123, 30_130), (8_000, 61_234)])
def test_the_intensitys_integral_agrees_with_quadrature(start, end):
    chance = np.random.default_rng(1)
    profiles, factor = chance.dirichlet(np.ones(SLOTS), 2), np.exp(chance.normal(size=GAPS))

    def intensity(t):
        return profiles[1, int(t // SLOT)] / SLOT * factor[gap_class(np.array(t - start))]

    steps = [t for t in [*range(0, DAY, SLOT), *(start + GAP_EDGES)] if start < t < end]
    expected, _ = integrate.quad(intensity, start, end, points=steps or None, limit=500)
    assert exposures(profiles, *np.array([[1], [start], [end]]))[0] @ factor == pytest.approx(expected, rel=1e-5)
