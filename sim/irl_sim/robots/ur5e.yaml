# Universal Robots UR5e. The model has the maker's kinematics, and cylinders for its shapes.
# Poses are in base_link; the controller's own frame, base, is turned by 180° from that.
# Universal Robots states no acceleration limits.
version: 1
urdf: ur5e.urdf
base_frame: base_link
tool_link: tool0
tool_length: 0.155
controller: scaled_joint_trajectory_controller
joint_states: joint_states
wrench: {topic: force_torque_sensor_broadcaster/wrench}

joints:
  shoulder_pan_joint: {lower: -6.283, upper: 6.283, velocity: 3.141, acceleration: 5.0, effort: 150, home: -0.3}
  shoulder_lift_joint: {lower: -6.283, upper: 6.283, velocity: 3.141, acceleration: 5.0, effort: 150, home: -1.67}
  elbow_joint: {lower: -3.141, upper: 3.141, velocity: 3.141, acceleration: 5.0, effort: 150, home: 1.5}
  wrist_1_joint: {lower: -6.283, upper: 6.283, velocity: 3.141, acceleration: 5.0, effort: 28, home: -1.400796}
  wrist_2_joint: {lower: -6.283, upper: 6.283, velocity: 3.141, acceleration: 5.0, effort: 28, home: -1.570796}
  wrist_3_joint: {lower: -6.283, upper: 6.283, velocity: 3.141, acceleration: 5.0, effort: 28, home: -0.3}

# A Robotiq 2F-85, simulated as two sliding fingers. For a bare flange, remove this section and
# set tool_length to 0.
gripper:
  controller: robotiq_gripper_controller/gripper_cmd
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
