from dataclasses import replace

import numpy as np
import pytest
from helpers import PANDA, perform

from irl_nodes import Episode
from irl_nodes.demos.rollouts import write_episode
from irl_nodes.features import diagnoses
from irl_nodes.features.expectations import discount_for, expectation
from irl_nodes.features.listed import task_features
from irl_nodes.features.styles import styles
from irl_nodes.learning.settings import Settings
from irl_nodes.lesson import from_demonstrations
from irl_sim.files import built_in
from irl_sim.observation import Observer
from irl_sim.task import load_task


def episodes(task, seeds=range(8), manner="scripted", **style):
    observe = Observer(load_task(task), PANDA)
    paths = {f"episode_{seed}": observe(perform(task, seed, manner, **style)) for seed in seeds}
    return {name: Episode(path, np.zeros((len(path) - 1, 4))) for name, path in paths.items()}


def features(task, *lines):
    task = load_task(task)
    return task_features(task.model_copy(update={"features": lines or task.features}), PANDA)


def test_constant_and_collinear_features():
    shown = list(episodes("detour", style="left").values())
    sides = [f"not_{way}(post, goal)" for way in ("left_of", "right_of")]
    twins = ["near(tool, goal, 0.2)", "near(goal, tool, 0.2)"]
    constant, collinear = diagnoses.redundant_features(
        features("detour", *twins, sides[0], "gripper_open()"), shown
    )
    assert constant.startswith("Constant") and ": gripper_open()." in constant
    assert collinear.startswith(f"Collinear: {', '.join(twins)}.")
    assert not diagnoses.redundant_features(
        features("pick_place"), list(episodes("pick_place").values())
    )


def thin(shown, gamma=None):
    gamma = gamma or discount_for(list(shown.values()))
    mu = expectation(features("pick_place"), list(shown.values()), gamma)
    return " ".join(diagnoses.thin_demonstrations(mu, shown, gamma))


def test_too_few_or_too_short_demonstrations():
    shown = episodes("pick_place")
    assert thin(shown) == ""
    assert thin(episodes("pick_place", range(2))).startswith("Too few demonstrations: from 2")
    assert "Too short for γ = 0.999: episode_0, episode_1" in thin(shown, gamma=0.999)
    assert ": fragment." in thin(shown | {"fragment": shown["episode_0"].first(4)})


def test_styles_are_told_apart_and_only_one_is_learned(tmp_path):
    task, styles = (
        load_task("detour"),
        ["right", "left", "over", "left", "right", "left", "over", "left"],
    )
    for seed, style in enumerate(styles):
        write_episode(tmp_path, task, PANDA, perform("detour", seed, style=style))
    lesson = from_demonstrations([tmp_path], task, PANDA, Settings())
    assert [bag[-1] for bag in lesson.demonstrations] == list("1357")
    assert [bag[-1] for bag in lesson.in_other_styles] == list("0246")
    assert "not_right_of(post, goal)" in lesson.left_out[str(tmp_path / "episode_000")]


@pytest.mark.parametrize("task", sorted(set(built_in("task")) - {"motion"}))
def test_pace_and_layout_are_not_styles(task):
    shown = episodes(task, range(4)) | episodes(task, range(4, 8), "hesitant")
    assert styles(features(task), shown) == (list(shown), {})


def missing(phi, shown, rollouts):
    shown, rollouts = list(shown.values()), list(rollouts.values())
    mus = [expectation(phi, group, 0.94) for group in (shown, rollouts)]
    labels = Observer(load_task("detour"), PANDA).labels
    return " ".join(diagnoses.missing_feature(*mus, shown, rollouts, labels))


def test_a_missing_feature_is_found_only_where_mu_matches_and_states_do_not():
    blind = features("detour", "near(tool, goal, 0.2)", "near(tool, goal, 0.02)")
    left, right = episodes("detour", style="left"), episodes("detour", style="right")
    assert "by the y offset from tool to" in missing(blind, left, right)
    assert not missing(blind, left, episodes("detour", range(8, 16), style="left"))
    assert not missing(features("detour"), left, right)


def test_weights_that_no_policy_tested():
    phi = features("detour", "near(tool, goal, 0.2)", "not_over(post, goal)")
    shown, over = (
        expectation(phi, list(episodes("detour", style=way).values()), 0.94)
        for way in ("left", "over")
    )
    slow = replace(shown, sums=shown.sums * [0.5, 1])
    (finding,) = diagnoses.untested_weights(shown, np.array([slow.mean]), phi.names)
    assert finding.startswith("Not identifiable: not_over(post, goal).")
    assert not diagnoses.untested_weights(shown, np.array([slow.mean, over.mean]), phi.names)
