# The two buttons of a SpaceMouse through spacenav_node. Its cap steers through spacenav/twist.
version: 1
topic: spacenav/joy

buttons:
  gripper: 0  # left
  next: 1  # right: start, then keep
