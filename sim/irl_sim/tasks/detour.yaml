# Reach a goal behind a post. Which way round is left to the demonstrations.
version: 1
time_limit: 7

tool:
  gripper: closed
  start: {x: [0.3, 0.33], y: [-0.05, 0.05], z: [0.06, 0.1]}

objects:
  post:  # it stands loose, so any touch shows
    shape: cylinder
    size: [0.04, 0.04, 0.18]
    mass: 0.1
    start: {x: [0.47, 0.49], y: [-0.05, 0.05]}
  goal:
    shape: point
    start: {x: [0.62, 0.65], y: [-0.05, 0.05], z: [0.06, 0.1]}

features:
  - near(tool, goal, 0.2)
  - near(tool, goal, 0.06)
  - near(tool, goal, 0.02)
  - clear_of(post, 0.04)
  - upright(post)
  - not_left_of(post, goal)
  - not_right_of(post, goal)
  - not_over(post, goal)

success:
  - near(tool, goal, 0.02)
  - untouched(post)
