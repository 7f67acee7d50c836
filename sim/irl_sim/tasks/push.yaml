# Push a cube across the table with closed fingers.
version: 1
time_limit: 15

tool:
  gripper: closed

objects:
  cube:
    shape: box
    size: [0.05, 0.05, 0.05]
    mass: 0.05
    start: {x: [0.35, 0.65], y: [-0.3, 0.3], yaw: [-15, 15]}
  goal:
    shape: point
    start: {x: [0.35, 0.65], y: [-0.15, 0.15], z: 0.025}

features:
  - behind(cube, goal, 0.2)
  - behind(cube, goal, 0.05)
  - pushed_near(cube, goal, 0.2)
  - pushed_near(cube, goal, 0.06)
  - pushed_near(cube, goal, 0.02)

success:
  - near(cube, goal, 0.04)
  - closed()
