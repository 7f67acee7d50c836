<!-- Record demonstrations: steer with a device or on teleop/twist, and use its buttons or call
     recorder/start and recorder/stop. -->
<launch>
  <arg name="task" description="A built-in task's name, or a task file"/>
  <arg name="out" description="The folder that episodes are added to"/>
  <arg name="robot" default="panda" description="A built-in robot's name, or a robot profile"/>
  <arg name="real" default="false" description="Use the real arm instead of the simulator"/>
  <arg name="seed" default="0" description="Seeds the simulator's starts"/>
  <arg name="teleop" default="true" description="Start teleop_node; false to record only, as for hand guiding"/>
  <arg name="operator" default="topic" description="gamepad, browser, or topic to publish teleop/twist yourself"/>
  <arg name="layout" default="" description="A gamepad layout's name or file"/>
  <arg name="place" default="" description="Poses to give, as in 'cube 0.5 0.1; goal 0.4 0 0.2'"/>
  <arg name="topics" default="" description="Further topics to record, with commas between them"/>

  <node pkg="irl_nodes" exec="sim_node" output="screen" unless="$(var real)">
    <param name="task" value="$(var task)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="seed" value="$(var seed)"/>
  </node>
  <node pkg="irl_nodes" exec="teleop_node" output="screen" if="$(var teleop)">
    <param name="task" value="$(var task)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
  <node pkg="irl_nodes" exec="recorder_node" output="screen">
    <param name="task" value="$(var task)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="out" value="$(var out)" type="str"/>
    <param name="topics" value="$(var topics)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
  <node pkg="irl_nodes" exec="operator_node" output="screen">
    <param name="task" value="$(var task)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="operator" value="$(var operator)" type="str"/>
    <param name="layout" value="$(var layout)" type="str"/>
    <param name="place" value="$(var place)" type="str"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
  <node pkg="irl_nodes" exec="feature_node" output="screen">
    <param name="task" value="$(var task)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
  <node pkg="irl_nodes" exec="marker_node" output="screen">
    <param name="task" value="$(var task)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
</launch>
