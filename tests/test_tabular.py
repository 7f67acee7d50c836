import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime, minimize

from irl_nodes.features.expectations import Expectation
from irl_nodes.learning.hull import project
from irl_nodes.learning.mcmc import split_r_hat
from irl_nodes.learning.rules import MaxMargin
from irl_nodes.learning.tabular import methods
from irl_nodes.learning.tabular.mdp import Mdp, grid

STAY, DOWN, RIGHT = np.eye(5)[:3]
# A B
# C D, with φ = (left column, top row).
SQUARE = grid(2, 2, np.array([[1, 1], [0, 1], [1, 0], [0, 0]]), 0.9)
seeds = st.integers(0, 10**6)


def random_mdp(seed, states=6, actions=3, features=3):
    random = np.random.default_rng(seed)
    mdp = Mdp(
        random.dirichlet(np.full(states, 0.3), (states, actions)),
        random.dirichlet(np.ones(states)),
        random.random((states, actions, features)),
        random.uniform(0.6, 0.9),
    )
    return mdp, random.dirichlet(np.ones(actions), states), random


@pytest.mark.parametrize(
    ("points", "margin", "weights"),
    [
        ([[10, 10]], 9, [0, -1]),
        ([[10, 10], [1, 1]], 6.364, [0.707, -0.707]),
        ([[10, 10], [1.9, 1]], 6.021, [0.743, -0.669]),
    ],
)
def test_margins_on_the_square(points, margin, weights):
    mixture = project(np.array([10.0, 1.0]), np.array(points))
    assert mixture.margin == pytest.approx(margin, abs=1e-3)
    assert mixture.gap / mixture.margin == pytest.approx(weights, abs=1e-3)


@pytest.mark.parametrize("two_point", [False, True])
def test_the_loop_on_the_square_ends_at_margin_zero(two_point):
    target = SQUARE.mu(np.array([DOWN, STAY, STAY, STAY]))
    assert target == pytest.approx([10, 1])
    assert SQUARE.mu(np.array([DOWN, STAY, RIGHT, STAY])) == pytest.approx([1.9, 1])
    result = methods.apprenticeship(SQUARE, target, two_point)
    assert result.points[0] == pytest.approx([10, 10])
    assert result.weights[0] == pytest.approx([0, -1])
    assert result.margins[[0, -1]] == pytest.approx([9, 0], abs=1e-8)
    assert SQUARE.mu(result.best) == pytest.approx(target)


def test_ties_go_to_the_lowest_action():
    assert SQUARE.optimal(SQUARE.reward(np.array([-1, -1]))).argmax(1).tolist() == [1, 1, 2, 0]


@given(seeds)
def test_the_solver_beats_any_other_policy(seed):
    mdp, other, random = random_mdp(seed)
    weights = random.normal(size=3)
    assert weights @ mdp.mu(mdp.optimal(mdp.reward(weights))) >= weights @ mdp.mu(other) - 1e-9


@given(seeds)
def test_the_margin_never_rises_and_is_that_of_the_max_margin_program(seed):
    mdp, expert, _ = random_mdp(seed)
    target = mdp.mu(expert)
    result = methods.apprenticeship(mdp, target)
    assert (np.diff(result.margins) <= 1e-9).all()
    assert result.margins[-1] < 1e-7
    for count, margin in enumerate(result.margins, start=1):
        # Maximise t such that w·(μ_E − μᵢ) ≥ t for all i, and ‖w‖ ≤ 1.
        gaps = target - result.points[:count]
        limits = [
            {"type": "ineq", "fun": lambda x, gaps=gaps: gaps @ x[1:] - x[0]},
            {"type": "ineq", "fun": lambda x: 1 - x[1:] @ x[1:]},
        ]
        program = minimize(lambda x: -x[0], np.zeros(4), constraints=limits, tol=1e-12)
        assert margin == pytest.approx(program.x[0], abs=1e-5)


@given(seeds, st.booleans(), st.integers(1, 6))
def test_the_mixture_keeps_its_bound(seed, two_point, iterations):
    mdp, expert, random = random_mdp(seed)
    result = methods.apprenticeship(mdp, mdp.mu(expert), two_point, iterations)
    assert (np.diff(result.margins) <= 1e-9).all()
    assert result.mixture.shares.sum() == pytest.approx(1)
    mixed = sum(
        s * mdp.occupancy(p) for s, p in zip(result.mixture.shares, result.policies, strict=True)
    )
    for weights in random.normal(size=(20, 3)):
        reward = mdp.reward(weights / np.linalg.norm(weights))
        assert abs(((mdp.occupancy(expert) - mixed) * reward).sum()) <= result.mixture.margin + 1e-9


def test_exceeding_a_merit_is_no_shortfall():
    mixture = project(np.array([1.0, 1.0]), np.array([[5.0, 0.0]]), np.array([True, True]))
    assert mixture.gap == pytest.approx([0, 1])


@given(seeds)
def test_the_maxent_gradient_matches_finite_differences(seed):
    mdp, expert, random = random_mdp(seed)
    weights = random.normal(size=3)

    def likelihood(weights):
        return (mdp.occupancy(expert) * mdp.soft_optimal(mdp.reward(weights))[0]).sum()

    value, gradient = methods.maxent_likelihood(mdp, mdp.mu(expert), weights)
    assert value == pytest.approx(likelihood(weights))
    assert gradient == pytest.approx(approx_fprime(weights, likelihood, 1e-6), abs=1e-4)


@given(seeds)
def test_maxent_recovers_the_weights_of_a_soft_optimal_demonstrator(seed):
    mdp, _, random = random_mdp(seed)
    weights = random.normal(size=3)
    target = mdp.mu(np.exp(mdp.soft_optimal(mdp.reward(weights))[0]))
    assert methods.maxent(mdp, target) == pytest.approx(weights, abs=0.01)


@given(seeds)
def test_occupancy_matching_with_indicators_returns_the_demonstrators_occupancy(seed):
    mdp, expert, _ = random_mdp(seed)
    mdp = replace(mdp, features=np.eye(18).reshape(6, 3, 18))
    assert methods.occupancy_matching(mdp, mdp.mu(expert)) == pytest.approx(
        mdp.occupancy(expert), abs=1e-7
    )


@settings(max_examples=8)
@given(seeds)
def test_mwal_outdoes_a_poor_demonstrator_by_what_the_linear_program_allows(seed):
    mdp, expert, _ = random_mdp(seed)
    target = mdp.mu(expert)
    most = (mdp.mu(methods.policy_of(methods.occupancy_matching(mdp, target))) - target).min()
    gained = (mdp.mu(methods.mwal(mdp, target)) - target).min()
    assert most - np.sqrt(np.log(3) / 2000) / (1 - mdp.gamma) <= gained <= most + 1e-7
    assert gained > 0


@settings(max_examples=4)
@given(seeds)
def test_gail_matches_the_occupancy(seed):
    mdp, expert, _ = random_mdp(seed)
    wanted = mdp.occupancy(expert)
    learned = mdp.occupancy(methods.gail(mdp, wanted))
    assert np.abs(learned - wanted).sum() * (1 - mdp.gamma) < 0.08


def test_credible_intervals_are_calibrated_and_narrow_with_data():
    covered, widths = [], []
    for seed in range(30):
        mdp, _, random = random_mdp(seed, states=3, actions=2, features=2)
        weights = random.normal(size=2)
        policy = np.exp(mdp.soft_optimal(mdp.reward(weights))[0])
        for visits in (5, 100):
            posterior = methods.bayesian(
                mdp, random.multinomial(visits, policy), seed=seed, steps=60
            )
            low, high = posterior.interval(0.9)
            covered += list((low < weights) & (weights < high))
            widths.append(np.mean(high - low))
    assert 0.82 <= np.mean(covered) <= 0.97
    assert np.mean(widths[1::2]) < 0.7 * np.mean(widths[::2])


def test_the_convergence_check_notices_chains_that_disagree():
    draws = np.random.default_rng(0).normal(size=(500, 8, 2))
    assert split_r_hat(draws) < 1.01
    draws[:, 0, 1] += 3
    assert split_r_hat(draws) > 1.2


def test_the_example_draws_its_picture(tmp_path):
    subprocess.run(
        [sys.executable, ROOT / "examples" / "hull.py", tmp_path / "hull.png"], check=True
    )
    assert (tmp_path / "hull.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("damping", "moves"), [(0.0, False), (0.5, True)])
def test_a_damped_reward_goes_on_to_what_the_latest_policy_lacks(damping, moves):
    shown = Expectation(np.array([[5.1, 5.1], [4.9, 4.9]]))
    rule = MaxMargin(shown, np.ones(2, bool), 0.9, damping)
    rule.update(Expectation(np.array([[0.0, 10.0]])))
    before = rule.weights
    rule.update(Expectation(np.array([[10.0, 0.0]])))
    assert rule.margin == pytest.approx(0, abs=1e-9)
    assert (rule.weights[1] > before[1]) == moves


@pytest.mark.parametrize(("reached", "moves"), [(2.0, False), (0.5, True)])
def test_a_stage_that_is_left_out_moves_the_reward_even_among_noisy_features(reached, moves):
    rule = MaxMargin(Expectation(np.array([[22.0, 4.1], [18.0, 3.9]])), np.ones(2, bool), 0.9, 0.5)
    rule.update(Expectation(np.array([[20.0, 4.0]])))
    before = rule.weights
    rule.update(Expectation(np.array([[20.0, reached]])))
    assert (rule.weights[1] > before[1]) == moves
