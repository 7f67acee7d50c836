<?xml version="1.0"?>
<!-- A UR5e from its published dimensions and masses. PyBullet takes the inertias from the shapes. -->
<robot name="ur5e">
  <link name="base_link"/>
  <link name="base"/>
  <link name="tool0"/>
  <link name="base_link_inertia">
    <inertial><origin xyz="0 0 0.05"/><mass value="4.0"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.05" rpy="0 0 0"/><geometry><cylinder radius="0.076" length="0.1"/></geometry></collision>
  </link>
  <link name="shoulder_link">
    <inertial><origin xyz="0 0 0.003"/><mass value="3.761"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.003" rpy="0 0 0"/><geometry><cylinder radius="0.062" length="0.13"/></geometry></collision>
  </link>
  <link name="upper_arm_link">
    <inertial><origin xyz="-0.2125 0 0.138"/><mass value="8.058"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.135" rpy="0 0 0"/><geometry><cylinder radius="0.062" length="0.14"/></geometry></collision>
    <collision><origin xyz="-0.2125 0 0.138" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.048" length="0.425"/></geometry></collision>
    <collision><origin xyz="-0.425 0 0.138" rpy="0 0 0"/><geometry><cylinder radius="0.062" length="0.14"/></geometry></collision>
  </link>
  <link name="forearm_link">
    <inertial><origin xyz="-0.196 0 0.007"/><mass value="2.846"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0.012" rpy="0 0 0"/><geometry><cylinder radius="0.06" length="0.11"/></geometry></collision>
    <collision><origin xyz="-0.196 0 0.007" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.042" length="0.392"/></geometry></collision>
    <collision><origin xyz="-0.3922 0 0.005" rpy="0 0 0"/><geometry><cylinder radius="0.042" length="0.115"/></geometry></collision>
  </link>
  <link name="wrist_1_link">
    <inertial><origin xyz="0 0 0"/><mass value="1.37"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.042" length="0.11"/></geometry></collision>
    <collision><origin xyz="0 0 -0.035" rpy="0 0 0"/><geometry><cylinder radius="0.039" length="0.07"/></geometry></collision>
  </link>
  <link name="wrist_2_link">
    <inertial><origin xyz="0 0 0"/><mass value="1.3"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.042" length="0.11"/></geometry></collision>
    <collision><origin xyz="0 0 -0.022" rpy="0 0 0"/><geometry><cylinder radius="0.039" length="0.045"/></geometry></collision>
  </link>
  <link name="wrist_3_link">
    <inertial><origin xyz="0 0 -0.0225"/><mass value="0.365"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0 0 -0.0225" rpy="0 0 0"/><geometry><cylinder radius="0.039" length="0.045"/></geometry></collision>
  </link>
  <joint name="base_link-base" type="fixed"><parent link="base_link"/><child link="base"/><origin rpy="0 0 3.1415926536"/></joint>
  <joint name="base_link-base_link_inertia" type="fixed"><parent link="base_link"/><child link="base_link_inertia"/><origin rpy="0 0 3.1415926536"/></joint>
  <joint name="wrist_3_link-tool0" type="fixed"><parent link="wrist_3_link"/><child link="tool0"/><origin rpy="0 0 0"/></joint>
  <joint name="shoulder_pan_joint" type="revolute">
    <parent link="base_link_inertia"/><child link="shoulder_link"/><origin xyz="0 0 0.1625" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.1416" effort="150"/>
  </joint>
  <joint name="shoulder_lift_joint" type="revolute">
    <parent link="shoulder_link"/><child link="upper_arm_link"/><origin xyz="0 0 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.1416" effort="150"/>
  </joint>
  <joint name="elbow_joint" type="revolute">
    <parent link="upper_arm_link"/><child link="forearm_link"/><origin xyz="-0.425 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.1416" upper="3.1416" velocity="3.1416" effort="150"/>
  </joint>
  <joint name="wrist_1_joint" type="revolute">
    <parent link="forearm_link"/><child link="wrist_1_link"/><origin xyz="-0.3922 0 0.1333" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.1416" effort="28"/>
  </joint>
  <joint name="wrist_2_joint" type="revolute">
    <parent link="wrist_1_link"/><child link="wrist_2_link"/><origin xyz="0 -0.0997 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.1416" effort="28"/>
  </joint>
  <joint name="wrist_3_joint" type="revolute">
    <parent link="wrist_2_link"/><child link="wrist_3_link"/><origin xyz="0 0.0996 0" rpy="1.5707963268 3.1415926536 3.1415926536"/>
    <axis xyz="0 0 1"/><limit lower="-6.2832" upper="6.2832" velocity="3.1416" effort="28"/>
  </joint>
</robot>
