"""Runs a sweep on a Ray cluster of two nodes, and kills a worker meanwhile.

Usage, in a network namespace of its own: ray_cluster.py IRL ARGUMENT...
"""

import os
import subprocess
import sys
import time

import psutil

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"


def workers_in_a_trial():
    """By the process of the node that they belong to."""
    busy = {}
    for node in psutil.Process().children():
        for worker in node.children() if node.name() == "raylet" else ():
            if any("train" in child.cmdline() for child in worker.children()):
                busy[node] = worker
    return busy


def main():
    from ray.cluster_utils import Cluster

    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    node = {"num_cpus": 2, "object_store_memory": 100 * 2**20}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node)
        sweep = subprocess.Popen([*sys.argv[1:], "--ray", cluster.address])
        while sweep.poll() is None:
            time.sleep(0.3)
            try:
                busy = workers_in_a_trial()
            except psutil.NoSuchProcess:
                continue
            if len(busy) == 2:
                busy.popitem()[1].kill()
                print("2 nodes had a trial each; killed the worker of one", file=sys.stderr)
                break
        return sweep.wait()
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    sys.exit(main())
