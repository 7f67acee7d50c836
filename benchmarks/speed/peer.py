"""GAIL by the `imitation` library, in an environment of its own. Prints each checkpoint as JSON.

Usage: peer.py PROBLEM SEED BAGS sac|ppo scratch|cloning SECONDS OUR_PYTHON

The clock starts after the imports, and stands still while the referee tests a checkpoint.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stdout
from itertools import count
from multiprocessing import Pipe
from pathlib import Path

import numpy as np
import torch
import torch._dynamo  # which the first optimiser would import on the clock
from gymnasium.spaces import Box
from imitation.algorithms.adversarial.gail import GAIL, RewardNetFromDiscriminatorLogit
from imitation.data.types import Trajectory
from imitation.policies.replay_buffer_wrapper import ReplayBufferRewardWrapper
from imitation.rewards.reward_nets import BasicRewardNet
from imitation.util import logger
from imitation.util.networks import RunningNorm
from stable_baselines3 import PPO, SAC
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.vec_env import VecEnv

CORES, ENVS = 2, 8
CHECKPOINT_SECONDS, CHECKPOINT_SHARE = 2, 0.05  # whichever is longer
CLONING_UPDATES, CRITIC_WARM_UP = 1500, 2000  # updates, and steps


class Remote:
    """A `host.Host` in another process."""

    def __init__(self, python, *arguments):
        self._pipe, theirs = Pipe()
        host = Path(__file__).with_name("host.py")
        subprocess.Popen(
            [python, host, str(theirs.fileno()), *arguments], pass_fds=[theirs.fileno()]
        )
        theirs.close()

    def ask(self, *call):
        self._pipe.send(call)
        return self

    def answer(self, act=None):
        while (message := self._pipe.recv())[0] == "act":
            self._pipe.send(act(message[1]))
        return message[1]


class Bridge(VecEnv):
    """The environments, shared between the cores.

    Episodes last as long as the longest demonstration. Any more would pass for a learner's mistake.
    """

    def __init__(self, hosts, shown, seed):
        self._hosts, self._seeds_to_come = hosts, np.random.default_rng(seed)
        self._horizon = max(map(len, shown))
        observations, actions = shown[0].obs.shape[1], shown[0].acts.shape[1]
        super().__init__(ENVS, Box(-np.inf, np.inf, (observations,)), Box(-1, 1, (actions,)))

    def reset(self):
        self._steps = 0
        for host in self._hosts:
            host.ask("reset", int(self._seeds_to_come.integers(10**6)))
        return np.vstack([host.answer() for host in self._hosts])

    def step_async(self, actions):
        for host, share in zip(self._hosts, np.split(actions, CORES), strict=True):
            host.ask("step", share)

    def step_wait(self):
        seen = np.vstack([host.answer() for host in self._hosts])
        self._steps += 1
        over = np.full(ENVS, self._steps == self._horizon)
        infos = [{} for _ in seen]
        if over.all():
            infos = [{"terminal_observation": last, "TimeLimit.truncated": True} for last in seen]
            seen = self.reset()
        return seen, np.zeros(ENVS, np.float32), over, infos

    def get_attr(self, name, indices=None):
        return [None] * ENVS

    def env_is_wrapped(self, wrapper, indices=None):
        return [False] * ENVS

    close = set_attr = env_method = None


def with_sac(envs, reward, seed, cloning):
    """Relabelled rewards, and the best settings of a search on seed 0."""
    relabel = RewardNetFromDiscriminatorLogit(reward).predict_processed
    learner = SAC(
        "MlpPolicy",
        envs,
        learning_rate=3e-3,
        buffer_size=200_000,
        learning_starts=0 if cloning else 1000,
        batch_size=256,
        tau=0.05,
        gamma=0.9,
        gradient_steps=ENVS // 4,
        ent_coef="auto_0.05",
        replay_buffer_class=ReplayBufferRewardWrapper,
        replay_buffer_kwargs={"replay_buffer_class": ReplayBuffer, "reward_fn": relabel},
        policy_kwargs={"net_arch": [128, 128], "optimizer_kwargs": {"fused": True}},
        seed=seed,
    )
    rounds = {"gen_train_timesteps": 800, "n_disc_updates_per_round": 8}
    # Rewards are relabelled when they are sampled, so computing them at each step is wasted.
    rounds["debug_use_ground_truth"] = True
    return learner, rounds | {"gen_replay_buffer_capacity": 20_000, "demo_batch_size": 128}


def with_ppo(envs, reward, seed, cloning):
    """The library's stock recipe for GAIL."""
    learner = PPO(
        "MlpPolicy", envs, batch_size=64, ent_coef=0.0, learning_rate=4e-4, gamma=0.95,
        n_epochs=5, seed=seed,
    )  # fmt: skip
    # The recipe's batch of 1024 demonstrated steps is more than ten episodes have.
    rounds = {"gen_replay_buffer_capacity": 512, "n_disc_updates_per_round": 8}
    return learner, rounds | {"demo_batch_size": 128}


def clone(actor, shown):
    """The library's cloning takes no SAC policy, so this fits one in the way that we fit ours."""
    seen = torch.from_numpy(np.vstack([one.obs[:-1] for one in shown]))
    done = torch.from_numpy(np.vstack([one.acts for one in shown]))
    optimiser = torch.optim.Adam(actor.parameters(), fused=True)
    for update in range(CLONING_UPDATES):
        optimiser.param_groups[0]["lr"] = 2e-3 * (1 - update / CLONING_UPDATES)
        rows = torch.randint(len(seen), (128,))
        noisy = seen[rows] + 0.03 * torch.randn_like(seen[rows])
        mean, log_std, _ = actor.get_action_dist_params(noisy)
        optimiser.zero_grad()
        ((mean.tanh() - done[rows]).square() + 0.01 * (log_std + 1.5).square()).mean().backward()
        optimiser.step()


def main():
    problem, seed, bags, optimiser, start, cap, python = sys.argv[1:]
    # A second thread slows it down: while it waits, it spins on a core that the environments need.
    torch.set_num_threads(1)
    torch.distributions.Distribution.set_default_validate_args(False)
    hosts = [Remote(python, problem, seed, bags) for _ in range(CORES)]
    for host in hosts:
        host.ask("open", ENVS // CORES).answer()
    episodes = hosts[0].ask("demonstrations").answer()
    shown = [Trajectory(seen, done, None, terminal=False) for seen, done in episodes]
    envs = Bridge(hosts, shown, int(seed))

    began, cloning = time.monotonic(), start == "cloning"
    spaces = envs.observation_space, envs.action_space
    reward = BasicRewardNet(*spaces, normalize_input_layer=RunningNorm)
    learner, rounds = {"sac": with_sac, "ppo": with_ppo}[optimiser](
        envs, reward, int(seed), cloning
    )
    if cloning:
        clone(learner.actor, shown)
        # Untrained critics would undo the start at once.
        learner.actor.optimizer.register_step_pre_hook(
            lambda steps, *_: steps.zero_grad() if learner.num_timesteps < CRITIC_WARM_UP else None
        )
    with tempfile.TemporaryDirectory() as logs:
        gail = GAIL(
            demonstrations=shown, venv=envs, gen_algo=learner, reward_net=reward, log_dir=logs,
            custom_logger=logger.configure(logs, format_strs=[]), **rounds,
        )  # fmt: skip
        for number in count():
            seconds = time.monotonic() - began
            rate, confirmed = (
                hosts[0]
                .ask("judge", number)
                .answer(lambda seen: learner.predict(seen, deterministic=True)[0])
            )
            point = {"seconds": seconds, "steps": learner.num_timesteps, "success": rate}
            print(json.dumps(point | {"confirmed": confirmed}), flush=True)
            if confirmed or seconds >= float(cap):
                return
            began = time.monotonic() - seconds
            due = min(seconds + max(CHECKPOINT_SECONDS, CHECKPOINT_SHARE * seconds), float(cap))
            while time.monotonic() - began < due:
                with redirect_stdout(sys.stderr):
                    gail.train(gail.gen_train_timesteps)


if __name__ == "__main__":
    main()
