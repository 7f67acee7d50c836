# Franka Research 3 with the Franka Hand. Its links are as long as the Panda's, whose model is used.
version: 1
urdf: pybullet_data://franka_panda/panda.urdf
rename: {panda_: fr3_}
base_frame: fr3_link0
tool_link: fr3_grasptarget
controller: fr3_arm_controller
joint_states: joint_states
wrench: {topic: franka_robot_state_broadcaster/external_wrench_in_stiffness_frame}

joints:
  fr3_joint1: {lower: -2.7437, upper: 2.7437, velocity: 2.62, acceleration: 10.0, effort: 87, home: 0.0}
  fr3_joint2: {lower: -1.7837, upper: 1.7837, velocity: 2.62, acceleration: 10.0, effort: 87, home: -0.785398}
  fr3_joint3: {lower: -2.9007, upper: 2.9007, velocity: 2.62, acceleration: 10.0, effort: 87, home: 0.0}
  fr3_joint4: {lower: -3.0421, upper: -0.1518, velocity: 2.62, acceleration: 10.0, effort: 87, home: -2.356194}
  fr3_joint5: {lower: -2.8065, upper: 2.8065, velocity: 5.26, acceleration: 10.0, effort: 12, home: 0.0}
  fr3_joint6: {lower: 0.5445, upper: 4.5169, velocity: 4.18, acceleration: 10.0, effort: 12, home: 1.570796}
  fr3_joint7: {lower: -3.0159, upper: 3.0159, velocity: 5.26, acceleration: 10.0, effort: 12, home: 0.785398}

gripper:
  controller: franka_gripper/gripper_action
  interface: gripper_command
  joint: fr3_finger_joint1
  mimics: [fr3_finger_joint2]
  closed: 0.0
  open: 0.04
  width: 0.08
  grasp_width: object  # its grasp fails unless the fingers stop at about the width that it was given
  speed: 0.1
  force: 20
  footprint: [0.09, 0.21]
