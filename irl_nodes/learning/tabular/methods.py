"""Every method with an exact solver in place of the simulator and the networks."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linprog, minimize
from scipy.special import expit

from irl_nodes.features.expectations import Expectation
from irl_nodes.learning import rules
from irl_nodes.learning.hull import Mixture, project
from irl_nodes.learning.mcmc import Posterior, sample_posterior
from irl_nodes.learning.tabular.mdp import Mdp


@dataclass(frozen=True)
class Apprentice:
    """The policies tried, their μ, and the weights and the margin that followed each."""

    policies: np.ndarray
    points: np.ndarray
    weights: np.ndarray
    margins: np.ndarray
    mixture: Mixture
    best: np.ndarray  # the single policy nearest to μ_E


def apprenticeship(
    mdp: Mdp,
    mu: np.ndarray,
    two_point: bool = False,
    iterations: int = 200,
    tolerance: float = 1e-8,
) -> Apprentice:
    """Abbeel and Ng's loop, from the policy that always takes action 0."""
    step = rules.TwoPoint if two_point else rules.MaxMargin
    rule = step(Expectation(mu[None]), np.zeros(len(mu), bool), mdp.gamma)
    policies, weights, margins = [mdp.optimal(mdp.reward(0 * mu))], [], []
    while True:
        rule.update(Expectation(mdp.mu(policies[-1])[None]))
        weights.append(rule.weights)
        margins.append(rule.margin)
        if rule.margin <= tolerance or len(policies) == iterations:
            break
        policies.append(mdp.optimal(mdp.reward(rule.weights)))
    nearest = np.linalg.norm(rule.points - mu, axis=1).argmin()
    return Apprentice(
        np.array(policies), rule.points, np.array(weights), np.array(margins),
        project(mu, rule.points), policies[nearest],
    )  # fmt: skip


def mwal(mdp: Mdp, mu: np.ndarray, iterations: int = 1000) -> np.ndarray:
    """A policy at least about as good as the demonstrator for every w on the simplex.

    It has the mean occupancy of the policies tried. Features must lie in [0, 1].
    """
    rate = np.sqrt(8 * np.log(len(mu)) / iterations)
    rule = rules.MultiplicativeWeights(
        Expectation(mu[None]), np.ones(len(mu), bool), mdp.gamma, rate
    )
    occupancy = np.zeros(mdp.features.shape[:2])
    for _ in range(iterations):
        policy = mdp.optimal(mdp.reward(rule.weights))
        occupancy += mdp.occupancy(policy)
        rule.update(Expectation(mdp.mu(policy)[None]))
    return policy_of(occupancy)


def maxent_likelihood(mdp: Mdp, mu: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The discounted log-likelihood of the shown actions, w·μ_E − V(start), and its gradient."""
    log_policy, values = mdp.soft_optimal(mdp.reward(weights))
    return float(weights @ mu - mdp.start @ values), mu - mdp.mu(np.exp(log_policy))


def maxent(mdp: Mdp, mu: np.ndarray) -> np.ndarray:
    """The weights under which the soft-optimal policy has the demonstrator's μ."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = maxent_likelihood(mdp, mu, weights)
        return -value, -gradient

    return minimize(loss, np.zeros(len(mu)), jac=True, method="BFGS").x


def bayesian(
    mdp: Mdp, counts: np.ndarray, scale: float = 1.0, seed: int = 0, steps: int = 300
) -> Posterior:
    """The posterior over w, given how often a soft-optimal demonstrator took each (s, a)."""

    def log_likelihood(weights: np.ndarray) -> np.ndarray:
        return (mdp.soft_optimal(mdp.reward(weights))[0] * counts).sum((-2, -1))

    signed = np.zeros(mdp.features.shape[-1], bool)
    return sample_posterior(log_likelihood, signed, scale, np.random.default_rng(seed), steps)


def gail(
    mdp: Mdp, occupancy: np.ndarray, entropy: float = 0.1, iterations: int = 2000
) -> np.ndarray:
    """GAIL with a table of logits for a discriminator, each player answering the other in turn."""
    logits = np.zeros_like(occupancy)
    for _ in range(iterations):
        policy = np.exp(mdp.soft_optimal(np.logaddexp(0, logits) / entropy)[0])
        own = mdp.occupancy(policy)
        # The gradient of the discriminator's likelihood, scaled by how often each pair is seen.
        belief = expit(logits)
        logits += entropy * (occupancy * (1 - belief) - own * belief) / (occupancy + own + 1e-12)
    return policy


def occupancy_matching(mdp: Mdp, mu: np.ndarray) -> np.ndarray:
    """Syed, Bowling and Schapire (2008): the ρ that beats μ_E by most in its worst feature."""
    states, actions, count = mdp.features.shape
    leaving = np.repeat(np.eye(states), actions, axis=1)
    flow = leaving - mdp.gamma * mdp.transitions.reshape(-1, states).T
    # The unknowns are ρ, then the advantage B that is maximised subject to B ≤ φᵀρ − μ_E.
    solution = linprog(
        np.append(np.zeros(states * actions), -1),
        A_ub=np.hstack([-mdp.features.reshape(-1, count).T, np.ones((count, 1))]),
        b_ub=-mu,
        A_eq=np.hstack([flow, np.zeros((states, 1))]),
        b_eq=mdp.start,
        bounds=[(0, None)] * (states * actions) + [(None, None)],
    )
    return solution.x[:-1].reshape(states, actions)


def policy_of(occupancy: np.ndarray) -> np.ndarray:
    """The stationary policy with this occupancy; uniform in states that it never reaches."""
    shares = occupancy.clip(min=0) + 1e-300
    return shares / shares.sum(-1, keepdims=True)
