import pytest
from helpers import edited

from irl_sim import files
from irl_sim.errors import IrlError
from irl_sim.robot import load_robot
from irl_sim.task import load_task


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("time_limit", "time_limt", "unknown key 'time_limt' .did you mean 'time_limit'.*objects"),
        ("mass:", "mas:", "objects.cube: unknown key 'mas'.*choose from: shape"),
        ("mass: 0.05", "mass: -1", "objects.cube.mass: must be greater than 0, not -1"),
        ("mass: 0.05", "mass: 50 g", "objects.cube.mass: must be a number without a unit.*'50 g'"),
        ("mass: 0.05", "mass: true", "mass must be a number, not true"),
        ("size: [0.05, 0.05, 0.05]", "size: 0.05", "objects.cube.size: must be a list"),
        ("    shape: box\n", "", "objects.cube.shape: is missing"),
        ("  cube:", "  red cube:", "objects.red cube: a name is one word"),
        ("mass: 0.05", "mass: .nan", "objects.cube.mass: .*finite"),
        ("mass: 0.05", "mass: 0.05\n    mass: 1", "line .*duplicate key .mass.*keep one"),
        ("shape: box", "shape: cube", "'box', 'cylinder', 'tray', 'mesh' or 'point'"),
        ("shape: box", "shape: mesh", "go together"),
        ("x: [0.35, 0.65]", "x: [0.65, 0.35]", "lower bound first"),
        (
            "near(cube, goal, 0.03)",
            "neer(cube, goal, 0.03)",
            "unknown success test 'neer'.*rests_on",
        ),
        (
            "near(cube, goal, 0.03)",
            "near(cub, goal, 0.03)",
            "unknown object 'cub'.*tool, cube, goal",
        ),
        ("near(cube, goal, 0.03)", "near(cube, goal)", r"does not fit near\(a, b, within\)"),
        ("near(cube, goal, 0.03)", "near(cube, goal, 3 cm)", "must be a positive number"),
        ("held(cube)", "gone.py:mine(cube)", "gone.py does not exist"),
        ("version: 1", "version: 2", "version"),
        ("objects:", "objects: [", "line"),
        ("version: 1", "version:\u00a01", "no-break spaces"),
    ],
)
def test_a_mistake_in_a_task_names_the_file_and_the_cause(tmp_path, old, new, message):
    with pytest.raises(IrlError, match=f"pick_place.yaml.*{message}"):
        load_task(edited(tmp_path, "pick_place", old, new))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("panda_grasptarget", "panda_tool", "unknown link 'panda_tool'.*panda_hand"),
        ("panda_link0", "panda_link1", "must be a link that no joint moves"),
        ("panda_arm_controller", "arm-controller", "controller: String should match"),
        ("panda_joint3", "elbow", "joints must be, in this order: panda_joint1"),
        ("home: 0.0", "home: 9", "between lower and upper"),
        ("gripper:", "tool: {speed: 2}\ngripper:", "tool.speed.*0.25"),
    ],
)
def test_a_mistake_in_a_robot_names_the_cause(tmp_path, old, new, message):
    with pytest.raises(IrlError, match=message):
        load_robot(edited(tmp_path, "panda", old, new, kind="robot"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    text = files.locate("task", "stack").read_text().replace("mass: 0.05", "mass: 5e-2  # Würfel")
    (tmp_path / "stack.yaml").write_text(text, encoding=encoding, newline="\r\n")
    assert load_task(tmp_path / "stack.yaml").model_dump() == load_task("stack").model_dump()


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("# padding\n" * 50_000, "larger than the limit"),
        ("a: " + "[" * 100_000, "nested deeper than the limit"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "aliases",
        ),
        ("objects: &all {cube: *all}", "aliases"),
    ],
    ids=["size", "depth", "aliases", "circle"],
)
def test_a_file_past_a_limit_is_refused(tmp_path, text, limit):
    (tmp_path / "big.yaml").write_text(text)
    with pytest.raises(IrlError, match=limit):
        load_task(tmp_path / "big.yaml")


def test_an_alias_spares_typing_a_second_cube(tmp_path):
    cube = "{shape: box, size: [0.05, 0.05, 0.05], start: {x: [0.4, 0.6], y: 0}}"
    text = f"time_limit: 5\nobjects: {{a: &c {cube}, b: *c}}\nsuccess: ['rests_on(a, b)']"
    (tmp_path / "two.yaml").write_text(text)
    first, second = load_task(tmp_path / "two.yaml").objects.values()
    assert first == second
