from dataclasses import replace

import numpy as np
import pytest
from helpers import PANDA, edited, perform

from irl_nodes import Episode, IrlError
from irl_nodes.features.expectations import discount_for, expectation
from irl_nodes.features.listed import task_features
from irl_sim.files import built_in
from irl_sim.observation import Observer
from irl_sim.task import load_task


def episode_of(task, states):
    return Episode(Observer(task, PANDA)(states), np.zeros((len(states) - 1, 4)))


@pytest.mark.parametrize("name", sorted(set(built_in("task")) - {"motion"}))
def test_library_features_lie_between_0_and_1(name):
    task = load_task(name)
    phi = task_features(task, PANDA).along(episode_of(task, perform(name, 0)))
    assert phi.shape[1] == len(task.features)
    assert 0 <= phi.min() < phi.max() <= 1


def test_features_read_true_distances():
    task, states = load_task("pick_place"), perform("pick_place", 0)
    features = task_features(task, PANDA)
    phi = dict(zip(features.names, features.along(episode_of(task, states)).T, strict=True))
    distance = np.linalg.norm(states.positions[:, 0] - states.positions[:, 1], axis=1)
    expected = states.held[:, 0] * np.exp(-distance / 0.06)
    assert phi["carried_near(cube, goal, 0.06)"] == pytest.approx(expected, abs=1e-5)


def features_at(task, tool, *positions):
    state = replace(
        perform(task.name, 0)[:1], tool=np.array([tool]), positions=np.array([positions])
    )
    features = task_features(task, PANDA)
    values = features(Observer(task, PANDA)(state), np.zeros((1, 4)))[0]
    return dict(zip(features.names, values, strict=True))


def test_a_load_earns_more_clear_of_its_base_than_grazing_it():
    def earned(aside, above):
        load = [0.5 + aside, 0, 0.075 + above]
        phi = features_at(load_task("stack"), load, load, [0.5, 0, 0.025])
        return phi["on_top(top, bottom, 0.06)"]

    assert earned(0.06, 0.03) > 1.2 * earned(0.06, 0)
    assert earned(0, 0) == pytest.approx(1, abs=1e-5)


def test_a_seat_counts_the_moves_before_it():
    tower = load_task("tower")
    assert [tower.seat(move.load, move.base) for move in tower.moves] == pytest.approx([0.05, 0.1])


@pytest.mark.parametrize("height", [0.02, 0.05])
def test_pushing_earns_from_the_side_and_nothing_from_on_top(tmp_path, height):
    task = load_task(edited(tmp_path, "push", "0.05, 0.05]", f"0.05, {height}]"))
    places = [0.5, 0, height / 2], [0.52, 0, height / 2]
    assert max(features_at(task, [0.5, 0, height + 0.007], *places).values()) < 0.01
    assert features_at(task, [0.462, 0, 0.018], *places)["pushed_near(cube, goal, 0.2)"] > 0.85


def own_feature(tmp_path, body):
    (tmp_path / "my features.py").write_text(f"def mine(scene, name, gain):\n    return {body}\n")
    return load_task(
        edited(tmp_path, "pick_place", "held(cube)", "my features.py:mine(cube, -1000)")
    )


def test_a_feature_of_ones_own_is_normalised_by_the_demonstrations(tmp_path):
    task, states = own_feature(tmp_path, "gain * scene.height(name)"), perform("pick_place", 0)
    episode, raw = episode_of(task, states), task_features(task, PANDA)
    column = raw.names.index("mine(cube, -1000)")
    assert raw.along(episode)[:, column] == pytest.approx(
        -1000 * states.positions[:, 0, 2], abs=0.01
    )
    scaled = raw.normalised([episode]).along(episode)
    assert (scaled[:, column].min(), scaled[:, column].max()) == pytest.approx((0, 1))
    assert np.array_equal(scaled[:, raw.merits], raw.along(episode)[:, raw.merits])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("scene.offset('tool', name)", "mine.* failed.*shape"),
        ("scene.opening / 0", "not always finite"),
        ("scene.distance(name, 'gaol')", "unknown object 'gaol'"),
        ("(", "cannot load.*SyntaxError"),
    ],
)
def test_a_broken_feature_is_named(tmp_path, body, message):
    with pytest.raises(IrlError, match=message):
        task_features(own_feature(tmp_path, body), PANDA)


def test_mu_pads_with_the_last_state_and_has_a_standard_error():
    def identity(observations, actions):
        return observations

    short, long = (Episode(np.array([[0], *[[1]] * n]), np.zeros(n)) for n in (1, 30))
    for episode in (short, long):
        assert expectation(identity, [episode], 0.9).mean == pytest.approx([9])
    both = expectation(identity, [short, Episode(np.zeros((3, 1)), np.zeros(2))], 0.9)
    assert (both.mean, both.error) == (pytest.approx([4.5]), pytest.approx([4.5]))


def test_gamma_follows_the_length_of_the_demonstrations():
    for steps in (10, 500):
        gamma = discount_for([Episode(np.zeros((steps + 1, 1)), np.zeros(steps))])
        assert gamma**steps == pytest.approx(np.exp(-2))


def test_a_finished_move_never_costs_reward_and_the_next_is_seen_like_the_first():
    task, states = load_task("tower"), perform("tower", 0)
    observer = Observer(task, PANDA)
    observations = observer(states)
    values = task_features(task, PANDA)(observations, np.zeros((len(states), 4)))
    moves = observations[:, observer.columns["move"]][:, 0]
    (switch,) = np.flatnonzero(np.diff(moves))
    assert values[: switch + 1].max() <= 0.5 <= values[switch + 1 :].min()
    load = np.where(moves[:, None], states.positions[:, 0], states.positions[:, 1])
    assert observations[:, :3] * 0.2 == pytest.approx(load - states.tool, abs=1e-6)
