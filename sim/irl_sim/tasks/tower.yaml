# Stack three cubes. Both moves are the same skill, so its features are listed once.
version: 1
time_limit: 25

objects:
  top:
    shape: box
    size: [0.05, 0.05, 0.05]
    mass: 0.05
    start: {x: [0.35, 0.65], y: [-0.3, 0.3], yaw: [-15, 15]}
  middle:
    shape: box
    size: [0.05, 0.05, 0.05]
    mass: 0.05
    start: {x: [0.35, 0.65], y: [-0.3, 0.3], yaw: [-15, 15]}
  bottom:
    shape: box
    size: [0.05, 0.05, 0.05]
    mass: 0.05
    start: {x: [0.35, 0.65], y: [-0.3, 0.3], yaw: [-15, 15]}

moves:
  - {load: middle, base: bottom}
  - {load: top, base: middle}

features:
  - near(tool, load, 0.2)
  - near(tool, load, 0.06)
  - ready_to_grasp(load)
  - held(load)
  - lifted(load, 0.05)
  - on_top(load, base, 0.2)
  - on_top(load, base, 0.06)
  - on_top(load, base, 0.02)
  - left_on(load, base, 0.06)
  - left_on(load, base, 0.02)

success:
  - rests_on(middle, bottom)
  - rests_on(top, middle)
  - released(top)
