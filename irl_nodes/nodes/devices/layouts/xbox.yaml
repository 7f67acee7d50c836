# A wired Xbox controller through joy's joy_node.
version: 1
topic: joy
dead_man: 4  # left shoulder

axes:
  x: {axis: 1}  # left stick
  y: {axis: 0}
  z: {axis: 4}  # right stick
  yaw: {axis: 3}
  pitch: {axis: 7, scale: 0.5}  # direction pad
  roll: {axis: 6, scale: -0.5}

buttons:
  gripper: 5  # right shoulder
  next: 0  # A: start, then keep
  discard: 1  # B
  redo: 2  # X
  home: 3  # Y
  stop: 6  # Back
  enable: 7  # Start
