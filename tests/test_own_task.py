from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from helpers import PANDA, ROOT, edited, irl, perform
from PIL import Image
from scipy.spatial.transform import Rotation

from irl_nodes.demos.drafting import Draft
from irl_nodes.demos.finding import find_bags
from irl_nodes.demos.loading import load_demonstrations
from irl_nodes.demos.rollouts import write_episode
from irl_nodes.demos.sighting import find_objects
from irl_nodes.features.listed import task_features
from irl_sim import files
from irl_sim.authoring import copy_task, write_task
from irl_sim.env import ArmEnv
from irl_sim.errors import IrlError
from irl_sim.perception import Perception
from irl_sim.placing import touched_pose
from irl_sim.squaring import turns_to_square
from irl_sim.state import Reading
from irl_sim.success import succeeded
from irl_sim.task import load_task

TRAYS, TURNED = (str(ROOT / "examples" / f"{name}.yaml") for name in ("trays", "turned"))
HOME = PANDA.per_joint("home")


def bags_of(name, folder, change=lambda states: states, task=None):
    for seed in range(4):
        write_episode(folder, task or load_task(name), PANDA, change(perform(name, seed)))
    return folder


def drafted(bags):
    draft = Draft([bags], PANDA, None)
    return write_task(draft.described, "A draft.", draft.doubts, bags / "task.yaml")


@pytest.mark.parametrize("name", files.built_in("task"))
def test_a_copy_is_the_same_task_with_every_section_explained(tmp_path, name):
    copy = copy_task(name, tmp_path / f"{name}.yaml", None, untracked=False)
    assert copy.model_dump() == load_task(name).model_dump()
    lines = (tmp_path / f"{name}.yaml").read_text().splitlines()
    for key in ("table:", "tool:", "success:"):
        assert lines[lines.index(key) - 1].startswith("# ")
    with pytest.raises(IrlError, match="exists already"):
        copy_task("stack", tmp_path / f"{name}.yaml", None, untracked=False)


@pytest.mark.parametrize(
    ("name", "success"),
    [
        ("reach", ["near(tool, goal, 0.02)"]),
        ("pick_place", ["near(cube, goal, 0.03)"]),
        ("push", ["near(cube, goal, 0.04)"]),
        ("stack", ["rests_on(top, bottom)", "released(top)"]),
        (TRAYS, ["rests_on(cube, left)", "released(cube)"]),
        (
            "tower",
            [
                "rests_on(middle, bottom)",
                "released(middle)",
                "rests_on(top, middle)",
                "released(top)",
            ],
        ),
    ],
)
def test_a_task_drafted_from_bags_is_the_one_that_they_show(tmp_path, name, success):
    true, task = load_task(name), drafted(bags_of(name, tmp_path))
    assert list(task.success) == success
    assert task.moves == true.moves
    loaded = load_demonstrations([tmp_path], task, PANDA)
    assert len(loaded.usable) == 4
    for k, (key, body) in enumerate(task.objects.items()):
        if true.objects[key].movable:
            assert body.extent == pytest.approx(true.objects[key].extent, abs=0.004)
        low, high = body.start.bounds[:, :2]
        places = np.array([one.states.positions[0, k, :2] for one in loaded.usable.values()])
        assert ((low - 1e-3 <= places) & (places <= high + 1e-3)).all()
        assert (np.ptp(places, axis=0) >= high - low - 0.05).all()


def test_a_draft_follows_poses_that_are_given_once_and_names_its_guesses(tmp_path):
    def typed_in(states):
        first = {key: getattr(states, key)[:1] for key in ("positions", "rotations")}
        return replace(states, **{k: v.repeat(len(states), 0) for k, v in first.items()})

    irl("task", bags_of("stack", tmp_path / "bags", typed_in), "--out", tmp_path / "a.yaml")
    task = load_task(tmp_path / "a.yaml")
    assert task.untracked == {"top", "bottom"}
    assert task.success[0] == "rests_on(top, bottom)"
    assert "check: its size is a guess" in (tmp_path / "a.yaml").read_text()


def test_a_false_start_in_the_first_bag_hides_no_object(tmp_path):
    standing = perform("pick_place", 0)[np.zeros(20, int)]
    write_episode(tmp_path, load_task("pick_place"), PANDA, standing)
    assert list(find_objects(find_bags([bags_of("pick_place", tmp_path)]), PANDA)) == [
        "cube",
        "goal",
    ]


def test_a_draft_makes_up_the_goal_that_bags_lack(tmp_path):
    cube = load_task(TRAYS).model_copy(
        update={"objects": {"cube": load_task(TRAYS).objects["cube"]}}
    )

    def alone(states):
        return replace(states, positions=states.positions[:, :1], rotations=states.rotations[:, :1])

    task = drafted(bags_of(TRAYS, tmp_path, alone, cube))
    assert task.fixed_pose("goal_of_cube")[:3] == pytest.approx([0.6, 0.15, 0.035], abs=0.01)
    assert task.success == ("near(cube, goal_of_cube, 0.03)", "released(cube)")
    shown = next(iter(load_demonstrations([tmp_path], task, PANDA).usable.values())).episode
    left_at = task_features(task, PANDA).along(shown)[:, -1]
    assert left_at[0] < 0.01 < 0.5 < left_at[-1]


def test_the_picture_of_a_scene_shows_its_objects(tmp_path):
    irl("scene", TRAYS, "--out", tmp_path / "new" / "a.png")
    red, _, blue = np.array(Image.open(tmp_path / "new" / "a.png"))[:, :500, :3].T.astype(int)
    assert (blue - red > 80).sum() > 500
    assert "unknown kind of picture" in irl("scene", "reach", "--out", "a.doc", check=False).stderr


@pytest.mark.parametrize("seed", range(3))
def test_a_cube_lands_on_a_trays_floor_whether_it_is_seen_or_not(seed):
    task, states = load_task(TRAYS), perform(TRAYS, seed)
    assert succeeded(task, states)
    assert states.positions[-1, 0, 2] == pytest.approx(0.035, abs=0.002)
    believed = Perception(task, PANDA, ["cube"]).episode(states)
    assert believed.positions[-1, 0] == pytest.approx(states.positions[-1, 0], abs=0.01)


@cache
def with_size(size):
    task = load_task(TURNED)
    bar = task.objects["bar"].model_copy(update={"size": size})
    return task.model_copy(update={"objects": {"bar": bar}})


def turn_for(task, rotation):
    reading = Reading(HOME, np.array(0.08), np.zeros((1, 3)), rotation.as_matrix()[None])
    return np.degrees(turns_to_square(task, PANDA, Perception(task, PANDA).update(reading))[0])


@pytest.mark.parametrize(
    ("size", "yaw", "turn"),
    [
        ((0.05, 0.05, 0.05), 100, 10),
        ((0.05, 0.05, 0.05), -140, 40),
        ((0.12, 0.04, 0.04), 100, -80),
        ((0.12, 0.04, 0.04), 190, 10),
        ((0.04, 0.12, 0.04), 100, 10),
    ],
)
def test_symmetry_is_folded_into_the_turn(size, yaw, turn):
    rotation = Rotation.from_euler("z", yaw, degrees=True)
    assert turn_for(with_size(size), rotation) == pytest.approx(turn, abs=0.1)


def test_a_cube_is_the_same_on_any_face():
    yawed = Rotation.from_euler("z", 20, degrees=True)
    faces = Rotation.create_group("O")
    turns = [turn_for(with_size((0.05,) * 3), yawed * face) for face in faces]
    assert turns == pytest.approx([20] * 24, abs=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_a_bar_at_any_yaw_is_grasped_across(seed):
    task, states = load_task(TURNED), perform(TURNED, seed)
    assert succeeded(task, states)
    assert states.opening[-1] == pytest.approx(0.04, abs=0.003)


def test_touching_gives_the_yaw_of_the_hand():
    joints = HOME - np.eye(7)[6] * 0.5
    pose = touched_pose(load_task(TURNED), PANDA, "bar", joints)
    turn = turn_for(with_size((0.12, 0.04, 0.04)), Rotation.from_quat(pose[3:]))
    assert turn == pytest.approx(np.degrees(0.5), abs=0.1)


def test_names_in_any_script_get_topics_that_ros_takes(tmp_path):
    text = files.locate("task", "pick_place").read_text()
    path = tmp_path / "meine Aufgabe ä.yaml"
    path.write_text(text.replace("cube", "Würfel").replace("goal", "目標"), encoding="utf-8")
    task = load_task(path)
    assert list(map(task.pose_topic, task.names)) == [
        "objects/Wurfel/pose",
        "objects/u76eeu6a19/pose",
    ]
    irl("record", "--task", path, "--out", tmp_path / "bägs", "--episodes", 1)
    assert len(load_demonstrations([tmp_path / "bägs"], task, PANDA).usable) == 1
    with pytest.raises(IrlError, match="same topic"):
        load_task(edited(tmp_path, "pick_place", "  goal:", "  cübe:"))


def test_a_cube_may_start_in_a_tray_and_rest_in_any_corner_of_one(tmp_path):
    text = Path(TRAYS).read_text().replace("[0.16, 0.16, 0.03]", "[0.3, 0.16, 0.03]")
    text = text.replace("{x: [0.35, 0.45], y: [-0.2, 0.2],", "{x: 0.7, y: 0.18, z: 0.01,")
    (tmp_path / "wide.yaml").write_text(text)
    env = ArmEnv(tmp_path / "wide.yaml")
    env.reset(seed=0, options={"steps": 5})
    assert [env.step(np.array([0, 0, 0, 1]))[4] for _ in range(5)][-1]["is_success"]


def test_over_a_guessed_table_the_tool_goes_no_lower_than_it_was_shown(tmp_path):
    task = drafted(bags_of("reach", tmp_path))
    lowest = min(perform("reach", seed).tool[:, 2].min() for seed in range(4))
    assert task.in_base_frame(task.tool.workspace)[0, 2] > lowest - 0.007
    assert "check: its height is a guess" in (tmp_path / "task.yaml").read_text()
