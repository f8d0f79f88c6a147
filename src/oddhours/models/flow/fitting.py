"""What fitting the network needs of JAX: its first weights, and its loss."""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, PRNGKeyArray

from oddhours.models.flow.clock import GAPS
from oddhours.models.flow.network import CONTEXT, HIDDEN, LONGEST_MEMORY, SOURCES, STATE, Events, Habit, Head, Network


@eqx.filter_jit
def untrained(classes: tuple[int, ...], seed: Array) -> Network:
    """Its heads give zero, so it predicts the habits."""
    keys, shared = jax.random.split(jax.random.key(seed), 4), STATE + 5 + CONTEXT
    return Network(
        classes,
        log_rate=-jnp.linspace(jnp.log(30.0), jnp.log(4 * LONGEST_MEMORY), STATE),
        jump=0.5 * jax.random.normal(keys[0], (sum(classes) + 1, 2 * STATE)),
        timing=_head(shared + classes[0] + GAPS, GAPS, keys[1]),
        kind=_head(shared + 1, classes[0] + 1, keys[2]),
        details=_head(shared + 1 + classes[0], sum(classes[1:]) + SOURCES, keys[3]),
    )


def _head(inputs: int, outputs: int, key: PRNGKeyArray) -> Head:
    inner = jax.random.normal(key, (inputs, HIDDEN)) / inputs**0.5
    return Head(inner, jnp.zeros(HIDDEN), jnp.zeros((HIDDEN, outputs)), jnp.zeros(outputs))


def loss(network: Network, batch: tuple[Events, Habit], key: PRNGKeyArray) -> Array:
    """Minus the mean log likelihood, over events and parties."""
    events, habits = batch
    each = network.likelihood(*network.states(events), events, habits)
    total: Array = (each.gap + each.marks.sum(axis=2) + each.tokens) @ events.weight
    return -jnp.mean(total) / jnp.sum(events.weight)
