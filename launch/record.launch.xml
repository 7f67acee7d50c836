<!-- Record demonstrations: publish teleop/twist, and call recorder/start and recorder/stop. -->
<launch>
  <arg name="task" description="A built-in task's name, or a task file"/>
  <arg name="out" description="The folder that episodes are added to"/>
  <arg name="robot" default="panda" description="A built-in robot's name, or a robot profile"/>
  <arg name="real" default="false" description="Use the real arm instead of the simulator"/>
  <arg name="seed" default="0" description="Seeds the simulator's starts"/>
  <arg name="teleop" default="true" description="Start teleop_node; false to record only, as for hand guiding"/>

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
    <param name="real" value="$(var real)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
  <node pkg="irl_nodes" exec="feature_node" output="screen">
    <param name="task" value="$(var task)" type="str"/>
    <param name="robot" value="$(var robot)" type="str"/>
    <param name="real" value="$(var real)"/>
    <param name="use_sim_time" value="$(not $(var real))"/>
  </node>
</launch>
