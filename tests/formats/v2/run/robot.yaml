version: 1
name: panda
urdf: pybullet_data://franka_panda/panda.urdf
rename: {}
base_frame: panda_link0
tool_link: panda_grasptarget
tool_length: 0.0
tool_offset:
- 0.0
- 0.0
- 0.0
controller: panda_arm_controller
interface: trajectory
joint_states: joint_states
joints:
  panda_joint1:
    lower: -2.8973
    upper: 2.8973
    velocity: 2.175
    acceleration: 15.0
    effort: 87.0
    home: 0.0
  panda_joint2:
    lower: -1.7628
    upper: 1.7628
    velocity: 2.175
    acceleration: 7.5
    effort: 87.0
    home: -0.785398
  panda_joint3:
    lower: -2.8973
    upper: 2.8973
    velocity: 2.175
    acceleration: 10.0
    effort: 87.0
    home: 0.0
  panda_joint4:
    lower: -3.0718
    upper: -0.0698
    velocity: 2.175
    acceleration: 12.5
    effort: 87.0
    home: -2.356194
  panda_joint5:
    lower: -2.8973
    upper: 2.8973
    velocity: 2.61
    acceleration: 15.0
    effort: 12.0
    home: 0.0
  panda_joint6:
    lower: -0.0175
    upper: 3.7525
    velocity: 2.61
    acceleration: 20.0
    effort: 12.0
    home: 1.570796
  panda_joint7:
    lower: -2.8973
    upper: 2.8973
    velocity: 2.61
    acceleration: 20.0
    effort: 12.0
    home: 0.785398
gripper:
  controller: panda_hand_controller
  interface: trajectory
  joint: panda_finger_joint1
  mimics:
  - panda_finger_joint2
  closed: 0.0
  open: 0.04
  width: 0.08
  grasp_width: 0.0
  speed: 0.1
  force: 20.0
  footprint:
  - 0.09
  - 0.21
  generic: false
  axis: y
wrench:
  topic: wrench
  force: 40.0
  torque: 8.0
tool:
  speed: 0.25
  acceleration: 2.5
  turn_speed: 1.0
  lead: 0.03
