"""Warm-up: all chains together tune the centring, the metric and the step."""

from collections.abc import Sequence

import numpy as np

from ...graph import Array
from .chains import Chains, Run
from .density import Density
from .metric import estimate
from .modes import Mode
from .pulls import recentre
from .transition import DEEPEST, LONGEST_STEP, QUARTER_TURN

WINDOWS = (25, 50, 100)  # Draws a chain between one tuning and the next.
LONG_WINDOWS = (200, 400)
_NEARLY_LONGEST = 1.08
_COSTLY = 100_000  # Numbers that a gradient reads.
_SINGLE_ACCEPTANCE = 0.88
_MOST_NUMBERS = 1 << 24  # Positions that one estimate of the metric looks at, times their size.


def scatter(chains: Chains, modes: Sequence[Mode], rng: np.random.Generator) -> None:
    """Start the chains a little more widely than each mode's curvature suggests."""
    chains.metric = modes[0].metric
    for i, chain in enumerate(chains.members):
        mode = modes[i % len(modes)]
        offset = mode.metric.colour(rng.standard_normal(chains.unknowns))
        points = mode.position + np.array([[1.2], [0.5], [0.1], [0.001], [0]]) * offset
        is_typical = chains.evaluate(points)[0] > mode.log_density - 10 - chains.unknowns
        chain.place(points[is_typical.argmax()])


def warm_up(
    density: Density,
    chains: Chains,
    target: float,
    windows: Sequence[int],
    rng: np.random.Generator,
) -> None:
    """Stops as soon as the longest step is accepted often enough, since nothing is left to gain."""
    chains.step, chains.depth = min(chains.step, LONGEST_STEP), DEEPEST
    _window(chains, 10, target, gain=1, depth=6)
    for number, size in enumerate(windows):
        run = _window(chains, size, target, depth=8 if size < 100 else DEEPEST)
        points = _thinned(run.draws, _MOST_NUMBERS // chains.unknowns)
        positions, gradients = points[:, : chains.unknowns], points[:, chains.size :]
        if chains.step > _NEARLY_LONGEST and chains.metric.misfit(positions, gradients) < 0.25:
            chains.step = LONGEST_STEP
            return
        x, g = positions - positions.mean(0), gradients - gradients.mean(0)
        chains.metric = estimate(x, g, density.top_level, chains.metric, 1, rng)
        if density.effects and number == 0 and len(windows) > 1:
            _refine(density, chains, _thinned(positions, 12), rng)
    _window(chains, 10, target, gain=1)
    _window(chains, 40, target)
    # Three steps a little too long are better than the seven that a shorter step would take.
    if chains.step > 0.9 and target < 0.9:
        chains.step = max(chains.step, _NEARLY_LONGEST)


def try_single_steps(chains: Chains) -> None:
    """Where gradients are dear and the posterior is all but normal, take one a draw, not three."""
    if chains.reads < _COSTLY or chains.step < _NEARLY_LONGEST:
        return
    usual, chains.step = chains.step, QUARTER_TURN
    trial = chains.run(np.empty((len(chains.members), 25, 0)), 0, depth=1)
    acceptance = trial.statistics["acceptance_rate"].mean()
    if acceptance > _SINGLE_ACCEPTANCE:
        chains.depth = 1
    else:
        chains.step = usual


def _refine(density: Density, chains: Chains, points: Array, rng: np.random.Generator) -> None:
    """Centre the effects on the draws, unless that would throw a chain far from where it was."""
    old, positions = density.tuning, np.array([chain.position for chain in chains.members])
    before = chains.evaluate(positions)[0]
    recentre(density, points, chains.evaluate, rng)
    if not (chains.evaluate(positions)[0] > before - 10 - chains.unknowns / 10).all():
        density.retune(old)


def _window(
    chains: Chains, size: int, target: float, gain: float = 0.25, depth: int = DEEPEST
) -> Run:
    """Draw positions and gradients, while the step finds its level."""
    draws = np.empty((len(chains.members), size, chains.size + chains.unknowns))
    run = chains.run(draws, chains.position_at, gain=gain, target=target, depth=depth)
    chains.step = float(np.exp(np.log(run.statistics["step_size"][:, size // 3 :]).mean()))
    return run


def _thinned(draws: Array, most: int) -> Array:
    rows = draws.reshape(-1, draws.shape[-1])
    return rows[:: -(-len(rows) // max(most, 12))]
