# Repeat a motion that was shown, such as opening a lid or pouring. Only fixed objects may be added.
# Training takes the path, the features, the start, the workspace, the use of the gripper and the
# time limit from the demonstrations. Those below hold only while recording.
version: 1
time_limit: 60

tool:
  axes: [x, y, z, roll, pitch, yaw]

success:
  - ends_as_shown(0.02, 10)
