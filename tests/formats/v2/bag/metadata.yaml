rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data:
    irl_nodes_format: '1'
  duration:
    nanoseconds: 4600000000
  files:
  - duration:
      nanoseconds: 4600000000
    message_count: 279
    path: episode.db3
    starting_time:
      nanoseconds_since_epoch: 0
  message_count: 279
  relative_file_paths:
  - episode.db3
  ros_distro: ''
  starting_time:
    nanoseconds_since_epoch: 0
  storage_identifier: sqlite3
  topics_with_message_count:
  - message_count: 93
    topic_metadata:
      name: /joint_states
      offered_qos_profiles: ''
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: 
        RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 93
    topic_metadata:
      name: /objects/bar/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: 
        RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  - message_count: 93
    topic_metadata:
      name: /objects/goal/pose
      offered_qos_profiles: ''
      serialization_format: cdr
      type: geometry_msgs/msg/PoseStamped
      type_description_hash: 
        RIHS01_10f3786d7d40fd2b54367835614bff85d4ad3b5dab62bf8bca0cc232d73b4cd8
  version: 8
