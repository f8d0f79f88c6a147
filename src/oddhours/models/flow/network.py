r"""The state, and the likelihood of each event given the state before it.

The state follows the linear CDE `dh = -r h dt + (A(x) h + b(x)) dN`, where `N` counts events and `x` is an event's
marks. `A` is diagonal, so between events `h` decays in closed form, and at an event it jumps to `g h + (1 - g) u`.
Each event is thus an affine map, and affine maps compose by a parallel scan (Walker et al. 2025, "Structured Linear
CDEs").

After an event at `s`, the next one has the intensity `c(t) exp(f_j(h))`: `c` is the habitual time of day, and `j` is
the class of `t - s`. Each mark has the probabilities of its habit, tilted by the state.

The equations take JAX's arrays, to be fitted, or NumPy's, to score. Importing JAX and compiling them would be a third
of a nightly run.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from jaxtyping import Bool, Float, Int

from oddhours.models.flow.clock import DAY, GAPS

Array = Any  # NumPy's or JAX's

STATE = 24
HIDDEN = 48
# Memory beyond a working day is the habits' job. Were it the state's, the state would know who the person is.
LONGEST_MEMORY = 6 * 3600.0
CONTEXT = 7
SOURCES = 3


class Events(NamedTuple):
    """Rows by person and time. A row's gap is the one that follows it."""

    weight: Float[Array, " events"]  # 0 for padding
    restarts: Bool[Array, " events"]  # the state before this row is `stored`, not the previous row's
    stored: Float[Array, "events state"]
    elapsed: Float[Array, " events"]  # since the person's last event
    second: Float[Array, " events"]
    place: Float[Array, " events"]  # in its day
    marks: Int[Array, "events marks"]
    gap: Int[Array, " events"]  # GAPS if the day ends first
    tokens: Float[Array, "events tokens"]  # each token's weight; 0 for none


class Habit(NamedTuple):
    """What was expected of each event by each party: this person, and anyone."""

    context: Float[Array, "parties events context"]
    marks: Float[Array, "parties events classes"]  # log probabilities, mark after mark
    hazard: Float[Array, "parties events gaps"]  # the logarithm of a first guess at exp(f)
    exposure: Float[Array, "parties events gaps"]  # the integral of c over the gap, by class
    clock: Float[Array, "parties events"]  # log c, at the next event
    tokens: Float[Array, "parties events tokens sources"]  # each token's probability under each source


class Likelihood(NamedTuple):
    """Log likelihoods of each row's following gap, its marks, and its tokens."""

    gap: Float[Array, "parties events"]
    marks: Float[Array, "parties events marks"]
    tokens: Float[Array, "parties events"]


class Head(NamedTuple):
    """Two layers. Inputs that are the same for all parties need no axis for them."""

    inner: Float[Array, "inputs hidden"]
    inner_bias: Float[Array, " hidden"]
    outer: Float[Array, "hidden outputs"]
    outer_bias: Float[Array, " outputs"]

    def __call__(self, *inputs: Array) -> Array:
        hidden = _joined(*inputs) @ self.inner + self.inner_bias
        return (hidden * (hidden > 0)) @ self.outer + self.outer_bias


class Network(NamedTuple):
    """`classes` has each mark's number of classes. The first mark is the kind, on which the others depend."""

    classes: tuple[int, ...]
    log_rate: Float[Array, " state"]
    jump: Float[Array, "inputs twice_state"]
    timing: Head
    kind: Head
    details: Head

    @classmethod
    def of(cls, classes: tuple[int, ...], stored: Mapping[str, Array]) -> Self:
        """From the arrays that `models.weights.to_arrays` gave."""
        heads = (Head(*(stored[f"weights/{head}.{name}"] for name in Head._fields)) for head in cls._fields[3:])
        return cls(classes, stored["weights/log_rate"], stored["weights/jump"], *heads)

    def steps(self, events: Events) -> tuple[Array, Array, Array]:
        """Each event's decay since the one before it, and its jump's `g` and `u`."""
        xp = _library(self.jump)
        rate = xp.exp(self.log_rate) + 1 / LONGEST_MEMORY
        seen = _joined(*self._marks(events), _waited(events))
        gate, value = seen @ self.jump[:, :STATE], seen @ self.jump[:, STATE:]
        return xp.exp(-rate * events.elapsed[:, None]), _sigmoid(gate), xp.tanh(value)

    def states(self, events: Events) -> tuple[Float[Array, "events state"], Float[Array, "events state"]]:
        """The state just before, and just after, each event."""
        xp = _library(self.jump)
        decay, gate, value = self.steps(events)
        restarts, scale = events.restarts[:, None], decay * gate
        after = _scan(xp.where(restarts, 0, scale), (1 - gate) * value + xp.where(restarts, scale * events.stored, 0))
        return decay * xp.where(restarts, events.stored, xp.roll(after, 1, axis=0)), after

    def likelihood(self, before: Array, after: Array, events: Events, habit: Habit) -> Likelihood:
        xp, kinds = _library(self.jump), self.classes[0]
        chosen, setting = self._marks(events), _setting(events, habit)
        log_intensity = habit.hazard + self.timing(after, setting, chosen[0], habit.hazard / 4)  # `f`
        arrived = _total(_one_hot(events.gap, GAPS) * (log_intensity + habit.clock[..., None]))
        gap = arrived - _total(xp.exp(log_intensity) * habit.exposure)

        seen = (before, setting, _waited(events))
        kind, details = self.kind(*seen), self.details(*seen, chosen[0])
        # The habit counts for less where the state all but settles the kind, as after a USB drive is connected.
        logits = [habit.marks[..., :kinds] * (2 * _sigmoid(kind[..., -1:])) + kind[..., :-1]]
        start = 0
        for size in self.classes[1:]:
            logits.append(habit.marks[..., kinds + start :][..., :size] + details[..., start : start + size])
            start += size
        marks = [_total(_log_softmax(each) * hot) for each, hot in zip(logits, chosen, strict=True)]
        mixed = _total(xp.exp(_log_softmax(details[..., -SOURCES:]))[..., None, :] * habit.tokens)
        return Likelihood(gap, xp.stack(marks, axis=-1), _total(events.tokens * xp.log(mixed + 1e-12)))

    def _marks(self, events: Events) -> list[Array]:
        return [_one_hot(events.marks[:, at], size) for at, size in enumerate(self.classes)]


def _scan(scale: Array, shift: Array) -> Array:
    """`h[i] = scale[i] h[i - 1] + shift[i]` from zero, by composing neighbours. The length is a power of two."""
    if len(shift) == 1:
        return shift
    xp = _library(shift)
    odd = _scan(scale[1::2] * scale[::2], scale[1::2] * shift[::2] + shift[1::2])
    even = xp.concat([shift[:1], scale[2::2] * odd[:-1] + shift[2::2]])
    return xp.stack([even, odd], axis=1).reshape(shift.shape)


def _waited(events: Events) -> Float[Array, "events 1"]:
    xp = _library(events.elapsed)
    return xp.log1p(xp.minimum(events.elapsed, DAY))[:, None] / 4 - 1.5


def _setting(events: Events, habit: Habit) -> Array:
    xp = _library(events.second)
    angle = events.second * (2 * xp.pi / DAY)
    clock = [xp.sin(angle), xp.cos(angle), xp.sin(2 * angle), xp.cos(2 * angle), xp.log1p(events.place) / 2]
    return _joined(xp.stack(clock, axis=1), habit.context)


def _library(array: Array) -> Any:
    return array.__array_namespace__()


def _joined(*columns: Array) -> Array:
    xp, rows = _library(columns[0]), max((each.shape[:-1] for each in columns), key=len)
    return xp.concat([xp.broadcast_to(each, (*rows, each.shape[-1])) for each in columns], axis=-1)


def _total(values: Array) -> Array:
    """The sum along the last axis, as a product: NumPy's own is slow along a short one."""
    xp = _library(values)
    return (values.reshape(-1, values.shape[-1]) @ xp.ones(values.shape[-1], values.dtype)).reshape(values.shape[:-1])


def _one_hot(index: Array, size: int) -> Array:
    xp = _library(index)
    return (index[:, None] == xp.arange(size, dtype=index.dtype)).astype(xp.float32)


def _sigmoid(values: Array) -> Array:
    return _library(values).tanh(values / 2) / 2 + 0.5


def _log_softmax(logits: Array) -> Array:
    xp = _library(logits)
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - xp.log(_total(xp.exp(shifted)))[..., None]
