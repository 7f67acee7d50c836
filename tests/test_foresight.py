import numpy as np
import torch

from irl_nodes import Episode
from irl_nodes.learning.foresight import Foresight
from irl_nodes.learning.presets import hasty
from irl_nodes.learning.replay import Encoding, Replay
from irl_nodes.policy import ActionLayout


def encoding(observations, actions):
    layout = ActionLayout(-np.ones(actions), np.ones(actions), np.empty(0))
    return Encoding(np.zeros(observations, np.float32), np.ones(observations, np.float32), layout)


def effect(seen, action):
    """The second action's effect grows with the first observation."""
    return 0.1 * np.stack([action[..., 0], seen[..., 0] * action[..., 1]], -1)


def wander(random):
    seen, actions = [random.normal(size=2)], random.uniform(-1, 1, (10, 2))
    for action in actions:
        seen.append(0.9 * seen[-1] + effect(seen[-1], action))
    return Episode(np.float32(seen), np.float32(actions))


def test_the_actions_effect_is_told_from_drift_and_from_resets():
    random = np.random.default_rng(0)
    replay = Replay(encoding(2, 2), [wander(random)], None)
    foresight = Foresight(replay, steps=2.0)
    for _ in range(100):
        replay.add([wander(random)])
        foresight.refit()
    foresight.refit()  # with nothing new
    seen, actions = random.uniform(-1, 1, (2, 50, 2)).astype(np.float32)
    ahead = foresight(torch.from_numpy(seen), torch.from_numpy(actions)).numpy()
    assert np.abs(ahead - seen - 2 * effect(seen, actions)).max() < 0.005


def test_large_and_discrete_spaces_go_without_foresight():
    sizes = (21, 3), (300, 20), (400, 1), (9, 0)
    used = [hasty(30, encoding(*size), on_policy=False)["foresight"] > 0 for size in sizes]
    assert used == [True, False, False, False]
