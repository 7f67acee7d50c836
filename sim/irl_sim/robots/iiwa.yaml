# KUKA LBR iiwa 14 R820, with the names of lbr_fri_ros2_stack. KUKA states no acceleration limits.
version: 1
urdf: pybullet_data://kuka_iiwa/model.urdf
rename: {lbr_iiwa_joint_: lbr_A, lbr_iiwa_link_: lbr_link_}
base_frame: lbr_link_0
tool_link: lbr_link_7
tool_offset: [0, 0, 0.045]  # to the flange
tool_length: 0.155
controller: /lbr/joint_trajectory_controller
joint_states: /lbr/joint_states
wrench: {topic: /lbr/force_torque_broadcaster/wrench}

joints:
  lbr_A1: {lower: -2.967, upper: 2.967, velocity: 1.483, acceleration: 5.0, effort: 320, home: 0.0}
  lbr_A2: {lower: -2.094, upper: 2.094, velocity: 1.483, acceleration: 5.0, effort: 320, home: 0.2}
  lbr_A3: {lower: -2.967, upper: 2.967, velocity: 1.745, acceleration: 5.0, effort: 176, home: 0.0}
  lbr_A4: {lower: -2.094, upper: 2.094, velocity: 1.308, acceleration: 5.0, effort: 176, home: -1.4}
  lbr_A5: {lower: -2.967, upper: 2.967, velocity: 2.268, acceleration: 5.0, effort: 110, home: 0.0}
  lbr_A6: {lower: -2.094, upper: 2.094, velocity: 2.356, acceleration: 5.0, effort: 40, home: 1.541593}
  lbr_A7: {lower: -3.054, upper: 3.054, velocity: 2.356, acceleration: 5.0, effort: 40, home: 1.570796}

# A Robotiq 2F-85, simulated as two sliding fingers. For a bare flange, remove this section and
# set tool_length to 0.
gripper:
  controller: /lbr/robotiq_gripper_controller/gripper_cmd
  interface: gripper_command
  joint: robotiq_85_left_knuckle_joint
  generic: true
  axis: x
  closed: 0.7929
  open: 0.0
  width: 0.085
  speed: 0.1
  force: 40
  footprint: [0.08, 0.13]
