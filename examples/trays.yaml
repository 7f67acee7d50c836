# Put the cube in the left of two trays.
version: 1
time_limit: 12

objects:
  cube:
    shape: box
    size: [0.05, 0.05, 0.05]
    start: {x: [0.35, 0.45], y: [-0.2, 0.2], yaw: [-15, 15]}
  left:
    shape: tray
    size: [0.16, 0.16, 0.03]
    fixed: true
    start: {x: 0.6, y: 0.15}
  right:
    shape: tray
    size: [0.16, 0.16, 0.03]
    fixed: true
    start: {x: 0.6, y: -0.15}

features:
  - near(tool, cube, 0.2)
  - near(tool, cube, 0.06)
  - ready_to_grasp(cube)
  - held(cube)
  - on_top(cube, left, 0.2)
  - on_top(cube, left, 0.06)
  - left_on(cube, left, 0.06)

success:
  - rests_on(cube, left)
  - released(cube)
