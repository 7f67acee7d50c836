"""What `sim_node` does worse than an ideal arm, to rehearse a policy before the real one."""

from dataclasses import dataclass

from irl_sim.world import PHYSICS_RATE


@dataclass(frozen=True)
class Flaws:
    physics_rate: float = PHYSICS_RATE  # Hz
    latency: float = 0.0  # s until a command takes effect
    ticks_per_message: int = 1  # of joint states and poses
    gripper_delay: float = 0.0  # s more until the fingers move
    pose_noise: float = 0.0  # m, standard deviation along each axis
    spread: float = 0.0  # of masses and of friction, as a share


# At 60 ticks a second: joint states at 30 Hz, and 0.7 s for the Panda to close on a cube.
HARSH = Flaws(1000.0, 0.05, 2, 0.4, 0.003, 0.5)
