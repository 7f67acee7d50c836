"""Our side of the bridge to the peer, whose Gymnasium 0.29 cannot import our environments.

Usage: host.py DESCRIPTOR PROBLEM SEED BAGS
"""

import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from problems import problem_named


class Host:
    def __init__(self, pipe, problem):
        self._pipe, self._problem = pipe, problem

    def demonstrations(self):
        return [(one.observations, one.actions) for one in self._problem.demonstrations()]

    def open(self, count):
        self._envs = self._problem.envs(count)

    def reset(self, seed):
        return self._envs.reset(seed=seed)[0]

    def step(self, actions):
        observations, _, _, truncated, _ = self._envs.step(actions)
        return observations, truncated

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
