# UFACTORY xArm 6 with the xArm Gripper, whose linkage is simulated as two sliding fingers.
version: 1
urdf: pybullet_data://xarm/xarm6_robot.urdf
base_frame: link_base
tool_link: link6
tool_length: 0.172
controller: xarm6_traj_controller
joint_states: joint_states

joints:
  joint1: {lower: -3.1, upper: 3.1, velocity: 3.14, acceleration: 10.0, effort: 50, home: 0.0}
  joint2: {lower: -2.059, upper: 2.0944, velocity: 3.14, acceleration: 10.0, effort: 50, home: -0.4}
  joint3: {lower: -3.1, upper: 0.19198, velocity: 3.14, acceleration: 10.0, effort: 32, home: -1.0}
  joint4: {lower: -3.1, upper: 3.1, velocity: 3.14, acceleration: 10.0, effort: 32, home: 0.0}
  joint5: {lower: -1.69297, upper: 3.1, velocity: 3.14, acceleration: 10.0, effort: 32, home: 1.4}
  joint6: {lower: -3.1, upper: 3.1, velocity: 3.14, acceleration: 10.0, effort: 20, home: 0.0}

gripper:
  controller: xarm_gripper_traj_controller
  joint: drive_joint
  generic: true
  closed: 0.85
  open: 0.0
  width: 0.084
  speed: 0.1
  force: 30
  footprint: [0.08, 0.13]
