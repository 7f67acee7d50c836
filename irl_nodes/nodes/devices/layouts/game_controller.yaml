# Any gamepad through joy's game_controller_node, which numbers them all alike.
version: 1
topic: joy
dead_man: 9  # left shoulder

axes:
  x: {axis: 1}  # left stick
  y: {axis: 0}
  z: {axis: 3}  # right stick
  yaw: {axis: 2}
  pitch: {buttons: [11, 12], scale: 0.5}  # direction pad
  roll: {buttons: [14, 13], scale: 0.5}

buttons:
  gripper: 10  # right shoulder
  next: 0  # A: start, then keep
  discard: 1  # B
  redo: 2  # X
  home: 3  # Y
  stop: 4  # Back
  enable: 6  # Start
