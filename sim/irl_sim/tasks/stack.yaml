# Put one cube on another and let go.
version: 1
time_limit: 12

objects:
  top:
    shape: box
    size: [0.05, 0.05, 0.05]
    mass: 0.05
    start: {x: [0.35, 0.65], y: [-0.3, 0.3], yaw: [-15, 15]}
  bottom:
    shape: box
    size: [0.05, 0.05, 0.05]
    mass: 0.05
    start: {x: [0.35, 0.65], y: [-0.3, 0.3], yaw: [-15, 15]}

features:
  - near(tool, top, 0.2)
  - near(tool, top, 0.06)
  - ready_to_grasp(top)
  - held(top)
  - lifted(top, 0.05)
  - on_top(top, bottom, 0.2)
  - on_top(top, bottom, 0.06)
  - on_top(top, bottom, 0.02)
  - left_on(top, bottom, 0.02)

success:
  - rests_on(top, bottom)
  - released(top)
