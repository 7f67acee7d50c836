version: 1
name: pick_place
time_limit: 10.0
table:
  position:
  - 0.6
  - 0.0
  - 0.0
  size:
  - 0.9
  - 1.2
tool:
  axes:
  - x
  - y
  - z
  gripper: free
  start:
    x:
    - 0.3
    - 0.6
    y:
    - -0.1
    - 0.1
    z:
    - 0.25
    - 0.5
  workspace:
    x:
    - 0.25
    - 0.75
    y:
    - -0.45
    - 0.45
    z:
    - 0.015
    - 0.6
objects:
  cube:
    shape: box
    start:
      x:
      - 0.35
      - 0.65
      y:
      - -0.3
      - 0.3
      z:
      - 0.0
      - 0.0
      yaw:
      - -15.0
      - 15.0
    size:
    - 0.05
    - 0.05
    - 0.05
    mass: 0.05
    friction: 1.0
    fixed: false
    tracked: true
  goal:
    shape: point
    start:
      x:
      - 0.35
      - 0.65
      y:
      - -0.3
      - 0.3
      z:
      - 0.1
      - 0.3
      yaw:
      - 0.0
      - 0.0
    mass: 0.05
    friction: 1.0
    fixed: false
    tracked: true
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
