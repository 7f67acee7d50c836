"""Our side of the bridge to the peer, whose Gymnasium 0.29 cannot import our environments.

Usage: host.py DESCRIPTOR PROBLEM SEED BAGS
"""

import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from problems import problem_named

from irl_nodes.learning.habits import steps_needed
from irl_nodes.learning.spaces import encoding_for


class Host:
    def __init__(self, pipe, problem):
        self._pipe, self._problem = pipe, problem

    def demonstrations(self):
        """Without idle endings, which our learner cuts off for itself."""
        shown = self._problem.demonstrations()
        scale = encoding_for(self._envs.single_action_space, shown).scale
        if needed := steps_needed(shown, scale):
            shown = [one.first(needed) for one in shown]
        return [(one.observations, one.actions) for one in shown]

    def open(self, count):
        self._envs = self._problem.envs(count)

    def reset(self, seed):
        return self._envs.reset(seed=seed)[0]

    def step(self, actions):
        return self._envs.step(actions)[0]

    def judge(self, number):
        def act(observations):
            self._pipe.send(("act", observations))
            return self._pipe.recv()

        return self._problem.judge(act, number)


def main():
    descriptor, name, seed, bags = sys.argv[1:]
    pipe = Connection(int(descriptor))
    host = Host(pipe, problem_named(name, int(seed), bags))
    with suppress(EOFError):
        while True:
            method, *arguments = pipe.recv()
            pipe.send(("result", getattr(host, method)(*arguments)))


if __name__ == "__main__":
    main()
