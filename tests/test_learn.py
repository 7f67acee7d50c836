import multiprocessing
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces

from irl_nodes import Episode, learn
from irl_nodes.features.expectations import Features
from irl_nodes.learning.habits import merits_among, steps_needed


class Point(gymnasium.Env):
    """A point to be steered onto a goal in the plane."""

    observation_space = spaces.Dict(
        {"here": spaces.Box(-9, 9, (2,), np.float64), "to_go": spaces.Box(-9, 9, (2,), np.float64)}
    )
    action_space = spaces.Box(-2, 2, (2,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        (self.here, self.goal), self.steps = self.np_random.uniform(-1, 1, (2, 2)), 0
        return self.observe(), {}

    def step(self, action):
        self.here, self.steps = self.here + 0.1 * np.clip(action, -2, 2), self.steps + 1
        distance = float(np.linalg.norm(self.goal - self.here))
        return self.observe(), -distance, False, self.steps == 20, {"distance": distance}

    def observe(self):
        return {"here": self.here, "to_go": self.goal - self.here}


class Corridor(gymnasium.Env):
    """Actions 1, 2 and 3 go left, nowhere and right. Both ends of the corridor end the episode."""

    observation_space, action_space = spaces.Discrete(9), spaces.Discrete(3, start=1)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.steps = 4, 0
        return self.place, {}

    def step(self, action):
        self.place, self.steps = self.place + int(action) - 2, self.steps + 1
        return self.place, 0.0, self.place in (0, 8), self.steps == 20, {}


class Blanked(gymnasium.Wrapper):
    def step(self, action):
        observation, _, terminated, truncated, _ = super().step(action)
        return observation, 0.0, terminated, truncated, {}


def play(make_env, act, seed=0):
    env = make_env()
    observations, actions, over = [env.reset(seed=seed)[0]], [], False
    while not over:
        actions.append(act(observations[-1]))
        observation, _, terminated, truncated, _ = env.step(actions[-1])
        observations.append(observation)
        over = terminated or truncated
    return Episode(observations, actions)


SHOWN = [play(Point, lambda seen: np.clip(4 * seen["to_go"], -2, 2), seed) for seed in range(10)]
BRIEF = {"max_steps": 3000, "cloning_updates": 100, "critic_warm_up": 50}


def miss(policy):
    ends = [play(Point, policy.act, seed).observations[-1]["to_go"] for seed in range(100, 120)]
    return np.linalg.norm(ends, axis=1).mean()


def features(observations, actions):
    distance = np.linalg.norm(observations["to_go"], axis=1)
    return np.column_stack([np.exp(-distance), np.exp(-5 * distance)])


@pytest.mark.parametrize(
    ("algo", "settings"),
    [
        ("apprenticeship", {}),
        ("apprenticeship", {"projection": "two-point"}),
        ("mwal", {}),
        ("maxent", {}),
        ("bayesian", {}),
        ("gail", {}),
        ("gail", {"states_only": True}),
        ("gail", {"optimiser": "trpo", "max_steps": 120_000}),
    ],
)
def test_each_method_learns_from_scratch(algo, settings):
    settings = {"max_steps": 12_000, "width": 64, "cloning_updates": 1} | settings
    policy = learn(Point, SHOWN, algo, features, from_scratch=True, **settings)
    assert miss(policy) < 0.15  # standing still misses by 1
    assert policy.outcome.history[-1].steps <= settings["max_steps"]
    assert (policy.outcome.mixture is None) == (algo == "gail")
    assert (policy.outcome.best.interval is not None) == (algo == "bayesian")


def test_cloning_alone_takes_observations_as_one_dictionary_of_arrays():
    stacked = [
        Episode(
            {key: np.array([o[key] for o in e.observations]) for key in ("to_go", "here")},
            e.actions,
        )
        for e in SHOWN
    ]
    assert miss(learn(Point, stacked, "bc")) < 0.1


def test_the_environments_reward_and_info_play_no_part():
    plain, blanked, other_seed = (
        learn(make_env, SHOWN, seed=seed, **BRIEF).outcome.history[-1].policy.weights[0]
        for make_env, seed in ((Point, 0), (lambda: Blanked(Point()), 0), (Point, 1))
    )
    assert np.array_equal(plain, blanked)
    assert not np.array_equal(plain, other_seed)


def test_from_scratch_is_never_fitted_to_demonstrated_actions():
    wrong = [Episode(e.observations, -np.array(e.actions)) for e in SHOWN]
    # With no demonstrations in the critics' batches either, their actions can have no effect.
    options = {"from_scratch": True, "demonstrated_share": 0.0, **BRIEF}
    a, b = (learn(Point, shown, "mwal", features, **options).outcome for shown in (SHOWN, wrong))
    assert np.array_equal(a.history[-1].policy.weights[0], b.history[-1].policy.weights[0])
    assert not np.array_equal(a.cloned.weights[0], b.cloned.weights[0])


def test_the_baseline_of_a_run_from_scratch_is_the_start_of_any_other():
    scratch, started = (
        learn(Point, SHOWN, from_scratch=choice, seed=3, **BRIEF) for choice in (True, False)
    )
    with torch.no_grad():
        baseline = pickle.loads(pickle.dumps(scratch)).outcome.cloned
    assert np.array_equal(baseline.weights[0], started.outcome.history[0].policy.weights[0])
    assert not np.array_equal(baseline.weights[0], scratch.outcome.history[0].policy.weights[0])


def test_score_picks_the_checkpoint():
    scores = []

    def score(policy):
        scores.append(miss(policy))
        return scores[-1]

    worst = learn(Point, SHOWN, from_scratch=True, score=score, max_steps=4000, width=64)
    assert scores == [checkpoint.rating.score for checkpoint in worst.outcome.history]
    assert miss(worst) == max(scores) > 0.5 > min(scores)


@pytest.mark.parametrize("algo", ["gail", "apprenticeship"])
@pytest.mark.parametrize("stop", [8, 7], ids=["ends early", "stays on"])
def test_ending_early_is_neither_sought_nor_shunned(algo, stop):
    shown = play(Corridor, lambda place: 3 if place < stop else 2)
    policy = learn(Corridor, [shown], algo, from_scratch=True, max_steps=12_000, width=32)
    assert play(Corridor, policy.act).observations == shown.observations


class Unhurried(Point):
    """It ends at the goal, and gives a learner 40 times as long as a demonstration takes."""

    def step(self, action):
        observation, _, _, _, info = super().step(action)
        return observation, 0.0, info["distance"] < 0.1, self.steps == 300, {}


def test_the_reward_is_revised_as_often_when_failures_outlast_the_demonstrations():
    shown = [play(Unhurried, lambda o: np.clip(4 * o["to_go"], -2, 2), seed) for seed in range(10)]
    policy = learn(Unhurried, shown, from_scratch=True, max_steps=18_000, width=64)
    steps = [checkpoint.steps for checkpoint in policy.outcome.history]
    assert np.diff(steps).max() < 1800  # a solve and a trial, each ending on a whole episode
    assert max(len(play(Unhurried, policy.act, seed)) for seed in range(100, 110)) < 40


def test_nothing_is_practised_after_the_last_checkpoint():
    steps = multiprocessing.Value("i", 0)

    class Counted(Point):
        def step(self, action):
            steps.value += 1
            return super().step(action)

    history = learn(Counted, SHOWN, from_scratch=True, max_iterations=1).outcome.history
    assert (history[-1].iteration, history[-1].steps) == (1, steps.value)


def test_a_time_cap_keeps_the_best_so_far():
    policy = learn(Point, SHOWN, seconds=0)
    assert len(policy.outcome.history) == 1
    assert not policy.outcome.converged


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: learn(Point, []), "at least one episode"),
        (lambda: learn(Point, SHOWN, "gial"), "unknown algorithm 'gial'.*gail"),
        (lambda: learn(Corridor, SHOWN), "does not fit"),
        (lambda: learn(Corridor, [Episode([4, 3], [0])]), "action outside"),
        (lambda: learn(Point, SHOWN, "maxent", lambda o, a: a[:, 0]), "shape"),
        (lambda: Episode([1, 2], [1, 2]), "one more observation"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def course(values):
    return Episode(np.array(values, np.float32)[:, None], np.zeros(len(values) - 1))


def test_only_an_idle_ending_is_left_out():
    random, ramp = np.random.default_rng(0), np.linspace(0, 1, 51)

    def needed(values):
        shown = [course(values + random.normal(0, 0.01, 51)) for _ in range(5)]
        return steps_needed(shown, np.ones(1))

    assert 10 <= needed((5 * ramp).clip(max=1)) <= 15
    assert needed(ramp) is None
    assert needed(1.0 * (ramp > 0)) is None
    assert needed(0 * ramp) is None
    assert needed((5 * ramp).clip(max=1) + (np.arange(51) == 45)) is None


def test_a_feature_that_demonstrations_raise_is_a_merit():
    features = Features(lambda x, _: np.hstack([x, 1 - x, 3 * x, 0 * x]), list("abcd"), None)
    assert merits_among(features, [course([0, 0.5, 1])]).tolist() == [True, False, False, False]
