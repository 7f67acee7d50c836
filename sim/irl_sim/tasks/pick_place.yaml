# Pick a cube up and hold it at a point in the air.
version: 1
time_limit: 10

objects:
  cube:
    shape: box
    size: [0.05, 0.05, 0.05]
    mass: 0.05
    start: {x: [0.35, 0.65], y: [-0.3, 0.3], yaw: [-15, 15]}
  goal:
    shape: point
    start: {x: [0.35, 0.65], y: [-0.3, 0.3], z: [0.1, 0.3]}

features:
  - near(tool, cube, 0.2)
  - near(tool, cube, 0.06)
  - near(tool, cube, 0.02)
  - ready_to_grasp(cube)
  - held(cube)
  - carried_near(cube, goal, 0.2)
  - carried_near(cube, goal, 0.06)
  - carried_near(cube, goal, 0.02)

success:
  - near(cube, goal, 0.03)
