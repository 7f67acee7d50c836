import json
from dataclasses import replace

import numpy as np
import pytest
from bag_helpers import is_joints, messages_of, stamped, write
from helpers import PANDA, irl, perform

from irl_nodes.demos.inspection import inspect
from irl_nodes.demos.rollouts import write_episode
from irl_sim.task import load_task

STACK = load_task("stack")


def test_json_needs_no_task_and_names_the_cause_where_there_is_no_clock(tmp_path):
    states = perform("stack", 0)
    good = write_episode(tmp_path, STACK, PANDA, states)
    write(tmp_path / "timeless", [(topic, 1, stamped(m, 0)) for topic, _, m in messages_of(good)])
    (tmp_path / "torn.mcap").write_bytes(b"\x89MCAP0\r\n")
    first, timeless, torn = json.loads(irl("inspect", tmp_path, "--json").stdout)["episodes"]
    assert (first["path"], first["topic"], first["problems"]) == (str(good), "/joint_states", [])
    assert (first["messages"], first["rate_hz"]) == (len(states), 10)
    assert first["duration_s"] == pytest.approx((len(states) - 1) / 10)
    for key, index in (("first", 0), ("last", -1)):
        assert first[key] == timeless[key] == PANDA.named_positions(states[index])
    assert timeless["duration_s"] is None
    assert "no usable clock" in timeless["problems"][0]
    assert "torn.mcap cannot be read" in torn["problems"][0]


def test_the_table_says_what_to_record_again_and_keeps_names_as_text(tmp_path):
    write_episode(tmp_path, STACK, PANDA, perform("stack", 0))
    write_episode(tmp_path, STACK, PANDA, perform("stack", 1)[:25]).rename(tmp_path / "[red]cut")
    text = irl("inspect", tmp_path, "--task", "stack").stdout
    assert "[red]cut: it ends without rests_on(top, bottom)" in text
    assert "1 of 2 episodes are good" in text


def test_what_training_repairs_is_a_note(tmp_path):
    slow = write_episode(tmp_path, STACK, PANDA, perform("stack", 0, "hesitant"))
    write_episode(
        tmp_path, STACK, PANDA, perform("stack", 1)[np.r_[0:20:2, 20 : len(perform("stack", 1))]]
    )
    write(tmp_path / "gap", [one for one in messages_of(slow) if not 2e8 < one[1] < 9e8])
    found = inspect([tmp_path], STACK, PANDA)
    idle, fast, gap = found.episodes
    assert not idle.problems + fast.problems + gap.problems + found.notes
    assert idle.idle_share > 0.25
    assert "idle" in idle.notes[0]
    assert (idle.limits_exceeded, fast.limits_exceeded) == ([], ["tool speed"])
    assert (gap.gaps, gap.longest_gap_s, idle.gaps) == (1, 0.7, 0)
    assert all(episode.task_achieved for episode in found.episodes)


def test_a_blind_move_is_a_problem_even_without_a_task(tmp_path):
    whole = messages_of(write_episode(tmp_path / "whole", STACK, PANDA, perform("stack", 0)))
    bag = write(tmp_path / "bag", [m for m in whole if not (is_joints(m[2]) and 2e8 < m[1] < 16e8)])
    assert "stop for 1.4 s at 0.1 s" in inspect([bag], None, None).episodes[0].problems[0]


def test_another_style_is_an_outlier(tmp_path):
    task = load_task("detour")
    for seed, style in enumerate(["left"] * 4 + ["right"]):
        write_episode(tmp_path, task, PANDA, perform("detour", seed, style=style))
    episodes = inspect([tmp_path], task, PANDA).episodes
    assert [episode.outlier for episode in episodes] == [False] * 4 + [True]
    assert "another style" in episodes[-1].problems[0]


@pytest.mark.parametrize(
    ("shift", "expected"),
    [
        ((0, 0.018, 0), ["-1.8 cm along y"]),
        ((0, 0, -0.06), ["cm along z", "start -6.0 cm from the table"]),
    ],
)
def test_an_offset_that_all_episodes_share_is_reported(tmp_path, shift, expected):
    for seed in range(4):
        states = perform("stack", seed)
        write_episode(tmp_path, STACK, PANDA, replace(states, positions=states.positions + shift))
    notes = inspect([tmp_path], STACK, PANDA).notes
    assert all(words in note for words, note in zip(expected, notes, strict=True))
