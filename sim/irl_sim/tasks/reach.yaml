# Bring the tool to a point in the air.
version: 1
time_limit: 5

tool:
  gripper: open

objects:
  goal:
    shape: point
    start: {x: [0.35, 0.65], y: [-0.3, 0.3], z: [0.02, 0.35]}

features:
  - near(tool, goal, 0.2)
  - near(tool, goal, 0.06)
  - near(tool, goal, 0.02)

success:
  - near(tool, goal, 0.02)
