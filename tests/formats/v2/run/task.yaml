version: 1
name: turned
time_limit: 12.0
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
  - yaw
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
  bar:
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
      - -180.0
      - 180.0
    size:
    - 0.12
    - 0.04
    - 0.04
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
moves: []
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
