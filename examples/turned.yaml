# Lift a bar that lies at any angle. It fits between the fingers only across its narrow side.
version: 1
time_limit: 12

tool:
  axes: [x, y, z, yaw]

objects:
  bar:
    shape: box
    size: [0.12, 0.04, 0.04]
    start: {x: [0.35, 0.65], y: [-0.3, 0.3], yaw: [-180, 180]}
  goal:
    shape: point
    start: {x: [0.35, 0.65], y: [-0.3, 0.3], z: [0.1, 0.3]}

features:
  - near(tool, bar, 0.2)
  - near(tool, bar, 0.06)
  - square_to(bar)
  - ready_to_grasp(bar)
  - held(bar)
  - carried_near(bar, goal, 0.2)
  - carried_near(bar, goal, 0.06)
  - carried_near(bar, goal, 0.02)

success:
  - near(bar, goal, 0.03)
